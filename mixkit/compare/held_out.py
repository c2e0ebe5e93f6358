"""Refuse to compare arms that have not kept out the same text."""

from collections.abc import Mapping
from itertools import permutations

from mixkit.arms import HeldOut, Manifest
from mixkit.arms.held_out.sets import id_in, own_sources
from mixkit.arms.select.stages import used_text
from mixkit.errors import MixkitError


def check_held_out(manifests: Mapping[str, Manifest]) -> None:
    """Raise `MixkitError` if one arm holds text that another holds out, or holds out other text."""
    for (name, arm), (other_name, other) in permutations(manifests.items(), 2):
        for domain in (each for each in arm.domains if each in other.domains):
            held, theirs = id_in(arm.domains[domain]), id_in(other.domains[domain])
            if held == theirs:
                continue
            if _holds(other, domain, own_sources(arm.domains[domain])):
                cause = f"{other_name} holds the held-out text of {name} in the domain {domain}"
            elif held and theirs and not (arm.trainer.raw or other.trainer.raw):  # raw text has other digests
                cause = f"{name} and {other_name} hold out different text of the domain {domain}"
            else:
                continue
            raise MixkitError(
                f"{cause}, so their models cannot be compared on it.",
                "Build both again, under the same [held_out] settings.",
            )


def _holds(arm: Manifest, domain: str, held_out: list[HeldOut]) -> bool:
    held = {each.digest: each.spans for each in held_out}
    return any(
        used.overlaps(span)
        for text in used_text(arm.domains[domain])
        for span in held.get(text.digest, ())
        for used in text.spans
    )
