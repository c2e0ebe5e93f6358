"""Catch a manifest that is missing, damaged or at odds with itself."""

import math
from collections import Counter

from mixkit.gate.check import REBUILD, Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("bad-manifest", Need.BUILT)
def bad_manifest(evidence: Evidence) -> Assertions:
    """A built arm's manifest is present, unedited and consistent."""
    error, manifest = evidence.manifest_error, evidence.manifest
    yield bad_manifest.finding(TOP, f"{error.path}: {error.cause}", error.remedy) if error else None
    if not manifest:
        return
    asked = sum(domain.asked for domain in manifest.domains.values())
    message = f"The shares that the manifest asks for sum to {asked:.6g}, not 1."
    yield None if math.isclose(asked, 1, abs_tol=1e-6) else bad_manifest.finding(TOP, message, REBUILD)
    for name, times in Counter(file.path for file in manifest.files).items():
        yield (
            bad_manifest.finding(name, f"The manifest lists this file {times} times.", REBUILD)
            if times > 1
            else None
        )
    for domain in manifest.domains.values():
        prefix = f"{domain.folder}/"
        message = f"The manifest counts this file as part of {prefix}."
        for file in domain.files:
            yield None if file.path.startswith(prefix) else bad_manifest.finding(file.path, message, REBUILD)
