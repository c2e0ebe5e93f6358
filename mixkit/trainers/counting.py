"""Count an arm in a trainer's unit.

Tokens that the build did not count are estimated from windows spread through the text. A row's
closing newline then stands in for the token that a trainer puts between documents.
"""

from collections.abc import Mapping, Sequence

from mixkit.anchors.placement import DomainText, WindowGroup, read_texts, spread
from mixkit.anchors.sampling import map_groups
from mixkit.corpus import Listing, Problem, ReadOptions, SourceFile, Unreadable, size_domains, source_file
from mixkit.corpus.tokenizer import BYTE_TOKENIZER, Tokenizer
from mixkit.errors import MixkitError
from mixkit.gate import VerifiedArm
from mixkit.runtime import Runtime
from mixkit.trainers.base import CountedArm, Unit

_WINDOW = 4000
_WINDOWS = 512


def count_arm(
    arm: VerifiedArm, unit: Unit, tokenizer: Tokenizer | None, tokenized: str, runtime: Runtime
) -> CountedArm:
    """Count each domain in `unit`. A stream needs no weights, so it is counted as its build counted it."""
    domains = arm.manifest.domains
    if arm.manifest.stream:
        unit = "tokens" if all(domain.tokens for domain in domains.values()) else "bytes"
        amounts = {name: float(domain.tokens or domain.text_bytes) for name, domain in domains.items()}
    elif unit == "documents":
        amounts = {name: domain.documents for name, domain in domains.items()}
    else:
        sizes = bytes_per_token(arm.domains, tokenizer, arm.manifest.seed, runtime) if tokenizer else {}
        amounts = {name: domain.text_bytes / sizes.get(name, 1) for name, domain in domains.items()}
    return CountedArm(arm, unit, amounts, tokenized, tokenizer)


def run_tokens(arm: CountedArm, runtime: Runtime) -> float:
    """Count the tokens that a run reads of the arm: all of them, unless it was built for a run's size."""
    amount = sum(arm.amounts.values()) * arm.epochs
    if arm.unit == "tokens":
        return amount
    assert arm.tokenizer
    files = []
    for path in arm.shards():
        if isinstance(file := source_file(path, ReadOptions(("text",))), Problem):
            raise Unreadable(file)
        files.append(file)
    name = arm.verified.path.name
    return amount / bytes_per_token({name: files}, arm.tokenizer, arm.verified.manifest.seed, runtime)[name]


def bytes_per_token(
    files: Mapping[str, Sequence[SourceFile]], tokenizer: Tokenizer, seed: int, runtime: Runtime
) -> dict[str, float]:
    """Measure each domain's mean text bytes for one token."""
    if tokenizer.name == BYTE_TOKENIZER:
        return dict.fromkeys(files, 1.0)
    window_groups, listings = {}, {name: Listing(tuple(files[name])) for name in files}
    for name, sizes in size_domains(listings, runtime).items():
        domain_text = DomainText.of(files[name], sizes)
        size = min(_WINDOW, domain_text.text_bytes)
        window_groups[name] = domain_text.window_groups(
            spread(domain_text.text_bytes, size, _WINDOWS, seed), size
        )
    ratios = {}
    for name, counts in map_groups(_count, window_groups, runtime, tokenizer).items():
        text_bytes, tokens = map(sum, zip(*counts, strict=True))
        if not tokens:
            raise MixkitError(
                f"it makes no token of the text of {name}.", "Give the trainer's own.", setting="tokenizer"
            )
        ratios[name] = text_bytes / tokens
    return ratios


def _count(window_group: WindowGroup, tokenizer: Tokenizer) -> list[tuple[int, int]]:
    return [
        (
            len(text),
            len(tokenizer.library.encode(text.decode(errors="replace"), add_special_tokens=False).ids),
        )
        for text in read_texts(window_group)
    ]
