"""Catch a later stage that repeats text which its earlier stages hold, beyond what was asked for."""

from collections.abc import Sequence

from mixkit.arms.manifest import UsedText
from mixkit.arms.select.stages import by_digest, earlier_stages, used_text
from mixkit.corpus import merged
from mixkit.errors import MixkitError
from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP
from mixkit.units import format_size

_SLACK = 0.002
_FIX = "Build this stage again, after the earlier ones as they are now."


@check("stage-overlap", Need.MANIFEST)
def stage_overlap(evidence: Evidence) -> Assertions:
    """A later stage takes unused text first, and all stages together keep to `max_epochs`."""
    assert evidence.manifest
    settings = evidence.manifest.settings
    try:
        stages = earlier_stages(settings.after).values()
    except MixkitError as error:
        yield stage_overlap.finding(TOP, f"{error.path}: {error.cause}", error.remedy)
        return
    earlier = [(name, used_text(domain)) for stage in stages for name, domain in stage.domains.items()]
    for name, domain in evidence.manifest.domains.items() if stages else ():
        own = used_text(domain)
        sources = {text.digest for text in own}
        before = [
            text
            for other, texts in earlier
            if other == name or sources & by_digest(texts).keys()
            for text in texts
        ]
        together, slack = _distinct_bytes([*own, *before]), _SLACK * domain.available_bytes
        shared, unused = (
            _distinct_bytes(own) + _distinct_bytes(before) - together,
            domain.available_bytes - together,
        )
        message = (
            f"{format_size(shared)} of {name} is in an earlier stage too, "
            f"while {format_size(unused)} is unused."
        )
        yield stage_overlap.finding(TOP, message, _FIX) if shared and unused > slack else None
        # The pool may have shrunk since an earlier stage, and what it lost does not count.
        held = sum(text.times * span.size for text in (*own, *before) for span in text.spans)
        epochs = held / max(domain.available_bytes, together)
        message = (
            f"The stages together hold {epochs:.2f} epochs of {name}. The limit is {settings.max_epochs:g}."
        )
        yield stage_overlap.finding(TOP, message, _FIX) if epochs > settings.max_epochs + _SLACK else None


def _distinct_bytes(texts: Sequence[UsedText]) -> int:
    groups = by_digest(texts).values()
    return sum(
        span.size for group in groups for span in merged(span for text in group for span in text.spans)
    )
