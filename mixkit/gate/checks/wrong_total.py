"""Catch domains and arms whose text does not add up to what the manifest says."""

from mixkit.gate.check import REBUILD, Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("wrong-total", Need.MANIFEST, Need.ALL_TEXT)
def wrong_total(evidence: Evidence) -> Assertions:
    """Each domain has as much text as the manifest records."""
    assert evidence.manifest
    totals = [
        ("domain", domain.folder, sum(evidence.sizes.get(domain.folder, ())), domain.text_bytes)
        for domain in evidence.manifest.domains.values()
    ]
    totals.append(("arm", TOP, sum(map(sum, evidence.sizes.values())), evidence.manifest.text_bytes))
    fix = f"Fix the files that other findings name. If there are none: {REBUILD.lower()}"
    for whole, path, counted, recorded in totals:
        message = f"The {whole} has {counted:,} text bytes; the manifest has {recorded:,}."
        yield None if counted == recorded else wrong_total.finding(path, message, fix)
