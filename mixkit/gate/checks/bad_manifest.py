"""A manifest that is missing, damaged or at odds with itself."""

import math
from collections import Counter
from collections.abc import Iterator

from mixkit.arms import Manifest
from mixkit.gate.check import REBUILD, Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("bad-manifest", Need.BUILT)
def bad_manifest(evidence: Evidence) -> Outcome:
    """The manifest of a built arm is there, unedited, and consistent with itself."""
    if evidence.manifest_error:
        fix = "Restore the manifest, or delete the arm and build it again."
        return Outcome(1, [Defect(TOP, evidence.manifest_error.removesuffix(f" {fix}"), fix)])
    assert evidence.manifest
    return Outcome(2 + 2 * len(evidence.listed), _contradictions(evidence.manifest))


def _contradictions(manifest: Manifest) -> Iterator[Defect]:
    asked = sum(domain.asked for domain in manifest.domains.values())
    if not math.isclose(asked, 1, abs_tol=1e-6):
        yield Defect(TOP, f"The shares that the manifest asks for sum to {asked:.6g}, not 1.", REBUILD)
    for name, times in Counter(file.path for file in manifest.files).items():
        if times > 1:
            yield Defect(name, f"The manifest lists this file {times} times.", REBUILD)
    for domain in manifest.domains.values():
        prefix = f"{domain.folder}/"
        for file in domain.files:
            if not file.path.startswith(prefix):
                yield Defect(file.path, f"The manifest counts this file as part of {prefix}.", REBUILD)
