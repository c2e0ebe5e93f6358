"""Compare arms by their n-gram baselines, and judge the model that was trained on each.

An arm's blended BPB mostly says how easy its data is. So a model is compared with its own arm's baselines,
and with the control's model only domain by domain. The fields that hold baselines are called `ladder` in
JSON.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import combinations
from statistics import fmean, pvariance
from typing import Literal

from mixkit.anchors import Anchors
from mixkit.arms.manifest import Manifest
from mixkit.compare.ngram_baselines import BaselineName, NgramBaselines
from mixkit.compare.schedule import Role, assign_roles
from mixkit.errors import Message, Setting

Direction = Literal["better", "worse", "unclear"]
Measured = Mapping[str, Mapping[str, Sequence[float]]]
"""Held-out BPB by arm and domain: one value for each seed that was trained."""

_TIE = 0.0005  # figures are shown to three decimals


@dataclass(frozen=True)
class Standing:
    """A trained model's BPB beside the n-gram baselines."""

    bpb: float
    ladder: NgramBaselines
    """Of the text that the model was scored on, which can be much harder than the anchors' windows."""
    margin: float
    """Its BPB less the counter's: below zero, it beats all three baselines."""
    beats: BaselineName


@dataclass(frozen=True)
class Difference:
    """A model's BPB less that of the control's model, on one domain."""

    bpb: float
    noise: float | None
    """Half the 95% interval, where seeds give one."""
    outcome: Direction


@dataclass(frozen=True)
class Blend:
    """An arm's baselines and its model's standing, averaged over domains by their shares of its bytes."""

    ladder: NgramBaselines
    """The anchors' baselines, weighted by the arm's shares."""
    standing: Standing | None
    """None unless every domain of the blend was measured."""


@dataclass(frozen=True)
class ComparedArm:
    """One arm of a comparison, with its model where that was measured."""

    role: Role
    text_bytes: int
    shares: dict[str, float]
    all_domains: Blend
    text_domains: Blend | None
    """None for an arm without a text domain."""
    standings: dict[str, Standing]
    against_control: dict[str, Difference]
    verdict: Literal["better", "worse", "mixed", "unclear"] | None
    """Over the domains on which both it and the control were measured."""


@dataclass(frozen=True)
class Comparison:
    """Arms side by side."""

    control: str | None
    order: int
    """The counter's."""
    ladders: dict[str, NgramBaselines]
    not_text: tuple[str, ...]
    arms: dict[str, ComparedArm]
    notes: tuple[str, ...]


def compare(
    arms: Mapping[str, Manifest],
    anchors: Anchors,
    not_text: Collection[str],
    measured: Measured,
    held_out: Mapping[str, NgramBaselines],
    control: str | None = None,
) -> Comparison:
    """Compare arms. `anchors` covers their domains and those measured; `held_out` has the scored texts."""
    ladders = {
        name: NgramBaselines(each.uniform_bpb, each.unigram_bpb, each.bpb)
        for name, each in anchors.domains.items()
    }
    roles = assign_roles(arms, control)
    control = next((name for name, role in roles.items() if role == "control"), None)
    compared = {}
    for name, arm in arms.items():
        text = {domain: share for domain, share in arm.byte_shares.items() if domain not in not_text}
        scores = measured.get(name, {})
        theirs = measured.get(control, {}) if control not in (None, name) else {}
        standings = {
            each: _standing(fmean(scores[each]), held_out.get(each, ladders[each])) for each in scores
        }
        differences = {
            domain: _difference(scores[domain], theirs[domain]) for domain in scores if domain in theirs
        }
        moved = {difference.outcome for difference in differences.values()} - {"unclear"}
        compared[name] = ComparedArm(
            role=roles[name],
            text_bytes=arm.text_bytes,
            shares=arm.byte_shares,
            all_domains=_blend(arm.byte_shares, ladders, standings),
            text_domains=_blend(text, ladders, standings) if text else None,
            standings=standings,
            against_control=differences,
            verdict=("mixed" if len(moved) > 1 else min(moved, default="unclear")) if differences else None,
        )
    notes = [*_rank_notes(compared, not_text), *(_gap_notes(compared, control) if measured else ())]
    notes += (
        f"{domain} has no held-out text to score, so its baselines are those of the anchors' windows."
        for domain in ladders
        if domain not in held_out and any(domain in scores for scores in measured.values())
    )
    return Comparison(control, anchors.protocol.order, ladders, tuple(not_text), compared, tuple(notes))


def _standing(bpb: float, ladder: NgramBaselines) -> Standing:
    return Standing(bpb, ladder, bpb - ladder.counter, ladder.highest_beaten(bpb))


def _blend(
    shares: Mapping[str, float], ladders: Mapping[str, NgramBaselines], standings: Mapping[str, Standing]
) -> Blend:
    weights = list(shares.values())

    def mean(several: Iterable[NgramBaselines]) -> NgramBaselines:
        return NgramBaselines(
            *(fmean(values, weights) for values in zip(*map(astuple, several), strict=True))
        )

    ladder = mean(ladders[name] for name in shares)
    if not shares.keys() <= standings.keys():
        return Blend(ladder, None)
    own = [standings[name] for name in shares]
    return Blend(
        ladder, _standing(fmean([each.bpb for each in own], weights), mean(each.ladder for each in own))
    )


def _difference(ours: Sequence[float], theirs: Sequence[float]) -> Difference:
    """Compare two sets of seeds by Student's t, with their variance pooled."""
    gap, noise = fmean(ours) - fmean(theirs), None
    if freedom := len(ours) + len(theirs) - 2:
        from scipy.special import stdtrit

        variance = sum(len(values) * pvariance(values) for values in (ours, theirs)) / freedom
        noise = float(stdtrit(freedom, 0.975)) * math.sqrt(variance * (1 / len(ours) + 1 / len(theirs)))
    clear = abs(gap) > max(noise or 0, _TIE)
    return Difference(gap, noise, ("worse" if gap > 0 else "better") if clear else "unclear")


def _rank_notes(arms: Mapping[str, ComparedArm], not_text: Collection[str]) -> list[str]:
    blends = {name: (arm.all_domains, arm.text_domains) for name, arm in arms.items() if arm.text_domains}
    figures = {
        "baselines": {
            name: (whole.ladder.counter, text.ladder.counter) for name, (whole, text) in blends.items()
        },
        "trained models": {
            name: (whole.standing.bpb, text.standing.bpb)
            for name, (whole, text) in blends.items()
            if whole.standing and text.standing
        },
    }
    return [
        f"The two blends rank the {what} differently. Lowest first, over all domains: {_ranking(pairs, 0)}; "
        f"over text only: {_ranking(pairs, 1)}. The shares of {', '.join(not_text)} make the difference, "
        "so do not choose an arm by the blend over all domains."
        for what, pairs in figures.items()
        if any(_sign(a[0] - b[0]) != _sign(a[1] - b[1]) for a, b in combinations(pairs.values(), 2))
    ]


def _sign(gap: float) -> int:
    return (gap > _TIE) - (gap < -_TIE)


def _ranking(pairs: Mapping[str, tuple[float, float]], blend: int) -> str:
    return ", ".join(
        f"{name} {pairs[name][blend]:.3f}" for name in sorted(pairs, key=lambda n: pairs[n][blend])
    )


def _gap_notes(arms: Mapping[str, ComparedArm], control: str | None) -> list[str]:
    measured = dict.fromkeys(domain for arm in arms.values() for domain in arm.standings)
    notes = [
        f"{name} has no measured BPB for {', '.join(missing)}, and is judged without."
        for name, arm in arms.items()
        if (missing := [domain for domain in {**arm.shares, **measured} if domain not in arm.standings])
    ]
    if control is None and len(arms) > 1:
        notes.append(Message("No arm is the control. Name one with ", Setting("control"), "."))
    if any(each.noise is None for arm in arms.values() for each in arm.against_control.values()):
        notes.append("With one seed an arm, a small difference from the control may be noise.")
    return notes
