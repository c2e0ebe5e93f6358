"""Hand a verified arm's weights to a trainer."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from mixkit.api.built import find_arm
from mixkit.arms.paths import PathLike
from mixkit.config import Project
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.gate import verify_mixture
from mixkit.runtime import Runtime, using
from mixkit.trainers import TRAINERS
from mixkit.trainers.base import CountedArm, Unit
from mixkit.trainers.tokens import BYTE_TOKENIZER, bytes_per_token, load_tokenizer


@dataclass(frozen=True)
class ExportedDomain:
    """One domain's share, in bytes and in the trainer's unit."""

    share: float
    """Of the arm's text bytes."""
    bytes_per_unit: float
    weight: float
    """The same share, in the trainer's unit."""


@dataclass(frozen=True)
class Export:
    """An arm's weights as one trainer takes them."""

    target: str
    unit: Unit
    domains: dict[str, ExportedDomain]
    text: str
    """The arguments, YAML or Python that the trainer takes."""
    notes: tuple[str, ...]


def export_weights(
    project: Project,
    arm: PathLike,
    target: str,
    *,
    tokenizer: PathLike | None = None,
    tokenized: PathLike | None = None,
    evals: Sequence[PathLike] = (),
    runtime: Runtime | None = None,
) -> Export:
    """Run the gate on an arm, and give its shares in the form and unit of the trainer `target`.

    Weights in tokens need the trainer's `tokenizer`. `tokenized` is the folder that holds, or will hold,
    each domain's tokenised data: by default `ARM.tokenized`, beside the arm.
    """
    if target not in TRAINERS:
        raise MixkitError(f"there is no trainer {target!r}.", suggest(target, TRAINERS), setting="target")
    unit = TRAINERS[target].unit or ("tokens" if tokenizer else "documents")
    if (unit == "tokens") != bool(tokenizer):
        give = Message("Give ", Setting("tokenizer"), f", which may be {BYTE_TOKENIZER!r}.")
        remedy = Message("Leave out ", Setting("tokenizer"), ".") if tokenizer else give
        raise MixkitError(f"{target} weighs domains by {unit}.", remedy)
    loaded = load_tokenizer(os.fspath(tokenizer)) if tokenizer and tokenizer != BYTE_TOKENIZER else None
    with using(runtime) as runtime:
        tree = find_arm(project, arm)
        verified = verify_mixture(tree, project=project, evals=evals, runtime=runtime).verified()
        held = verified.manifest.domains
        sizes = dict.fromkeys(held, 1.0)
        if loaded:
            sizes = bytes_per_token(verified.domains, loaded, verified.manifest.seed, runtime)
        elif unit == "documents":
            sizes = {name: domain.text_bytes / domain.documents for name, domain in held.items()}
    amounts = {name: domain.text_bytes / sizes[name] for name, domain in held.items()}
    counted = CountedArm(verified, unit, amounts, os.path.abspath(tokenized or f"{verified.path}.tokenized"))
    text, notes = TRAINERS[target].export(counted)
    weights = counted.weights
    domains = {name: ExportedDomain(held[name].achieved, sizes[name], weights[name]) for name in held}
    return Export(target, unit, domains, text, tuple(notes))
