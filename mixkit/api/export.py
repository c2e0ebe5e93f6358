"""Hand a verified arm's weights to a trainer."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from mixkit.api.built import find_arm
from mixkit.config import Project
from mixkit.errors import MixkitError, suggest
from mixkit.gate import verify_mixture
from mixkit.runtime import Runtime, using
from mixkit.trainers.configs import TARGETS
from mixkit.trainers.mix import Mix, Unit
from mixkit.trainers.tokens import BYTE_TOKENIZER, bytes_per_token, load_tokenizer


@dataclass(frozen=True)
class ExportedDomain:
    share: float
    """Of the arm's text bytes."""
    bytes_per_unit: float
    weight: float
    """The same share, in the trainer's unit."""


@dataclass(frozen=True)
class Export:
    target: str
    unit: Unit
    domains: dict[str, ExportedDomain]
    text: str
    """The arguments, YAML or Python that the trainer takes."""
    notes: tuple[str, ...]


def export_weights(
    project: Project,
    arm: str | os.PathLike[str],
    target: str,
    *,
    tokenizer: str | os.PathLike[str] | None = None,
    tokenized: str | os.PathLike[str] | None = None,
    evals: Sequence[str | os.PathLike[str]] = (),
    runtime: Runtime | None = None,
) -> Export:
    """Run the gate on an arm, and give its shares in the form and unit of the trainer `target`.

    Weights in tokens need the trainer's `tokenizer`. `tokenized` is the folder that holds, or will hold,
    each domain's tokenised data: by default `ARM.tokenized`, beside the arm.
    """
    if target not in TARGETS:
        raise MixkitError(f"--to: there is no trainer {target!r}. {suggest(target, TARGETS)}")
    unit = TARGETS[target].unit or ("tokens" if tokenizer else "documents")
    if (unit == "tokens") != bool(tokenizer):
        remedy = (
            "Leave out --tokenizer." if tokenizer else f"Give --tokenizer, which may be {BYTE_TOKENIZER!r}."
        )
        raise MixkitError(f"{target} weighs domains by {unit}. {remedy}")
    loaded = load_tokenizer(os.fspath(tokenizer)) if tokenizer and tokenizer != BYTE_TOKENIZER else None
    with using(runtime) as runtime:
        verified = verify_mixture(
            find_arm(project, arm), project=project, evals=evals, runtime=runtime
        ).verified()
        held = verified.manifest.domains
        if loaded:
            sizes = bytes_per_token(verified.domains, loaded, verified.manifest.seed, runtime)
        else:
            sizes = {
                name: of.text_bytes / of.documents if unit == "documents" else 1.0
                for name, of in held.items()
            }
    mix = Mix(
        verified.path,
        verified.manifest,
        {name: verified.domains[name] for name in held},
        unit,
        {name: of.text_bytes / sizes[name] for name, of in held.items()},
        os.path.abspath(tokenized or f"{verified.path}.tokenized"),
    )
    text, notes = TARGETS[target].write(mix)
    domains = {name: ExportedDomain(held[name].achieved, sizes[name], w) for name, w in mix.weights.items()}
    return Export(target, unit, domains, text, tuple(notes))
