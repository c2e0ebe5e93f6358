"""Choose the fields that hold the text, by their names and their bytes in a sample of rows.

A usual name wins only if no other field dwarfs it, so a short column never stands in for a long passage.

The first of these that is not dwarfed is taken:

1. A name such as `text` or `content`.
2. A chat's turns, after `system`.
3. A question and its answer.
4. Another usual name, at any depth, that holds 70% of the bytes.
5. Any one field that holds 90%.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from mixkit.corpus import names
from mixkit.corpus.batch import Positions
from mixkit.corpus.names import Fields
from mixkit.corpus.qa_names import ANSWERS, PROMPTS

Sizes = Mapping[str, Positions]
"""For each dotted name, the bytes of its strings in each sampled row."""

_PASSAGE_BYTES = 100
_SENTENCE_BYTES = 20
_USUAL_SHARE = 0.7
_UNUSUAL_SHARE = 0.9


def choose_text_fields(sizes: Sizes) -> Fields:
    """Choose the text fields, or none if that is unclear. Fields that stand in for each other all count."""
    sizes = {name: each for name, each in sizes.items() if not names.is_metadata(name) or names.is_chat(name)}
    chosen = more = _best(sizes)
    while more:
        covered = _size(sizes, more) > 0
        sizes = {
            name: each[~covered] for name, each in sizes.items() if each.any() and not each[covered].any()
        }
        more = next(_usual(sizes), ())
        chosen += more
    return tuple(dict.fromkeys(chosen))


def missing_parts(chosen: Fields) -> Fields:
    """List the usual fields that would join a chat, or a question and its answer, if the sample had them."""
    parts: Fields = ("system",) if any(map(names.is_chat, chosen)) else ()
    if not parts and {*chosen} & {*PROMPTS} and {*chosen} & {*ANSWERS}:
        parts = PROMPTS + ANSWERS
    return tuple(name for name in parts if name not in chosen)


def _size(sizes: Sizes, fields: Fields) -> Positions:
    taken = names.selected(fields)
    total: Positions = np.sum([each for name, each in sizes.items() if name in taken], axis=0)
    return total


def _mean(size: Positions) -> float:
    return float(size.sum()) / max(1, int(np.count_nonzero(size)))


def _best(sizes: Sizes) -> Fields:
    usual = sorted(_usual(sizes), key=lambda fields: not _size(sizes, fields).any())
    if standing := next((fields for fields in usual if not _dwarfed(sizes, fields)), ()):
        return standing
    largest = max(sizes, key=lambda name: sizes[name].sum(), default="")
    if usual and not names.ends_like_text(largest):
        return ()
    if largest and _mean(sizes[largest]) >= _SENTENCE_BYTES and _share(sizes, largest) >= _UNUSUAL_SHARE:
        return (largest,)
    return ()


def _share(sizes: Sizes, name: str) -> float:
    return float(sizes[name].sum()) / max(1, sum(int(each.sum()) for each in sizes.values()))


def _dwarfed(sizes: Sizes, fields: Fields) -> bool:
    size = _size(sizes, fields)
    if names.normalized(fields[0]) == "text" and _mean(size) >= names.LONG_BYTES:
        return False  # extracted text, beside the larger page that it came from
    bar = size.sum() * (2 if names.is_text(fields[-1]) else 1)
    return any(each.sum() > bar and _mean(each) >= _PASSAGE_BYTES for each in sizes.values())


def _usual(sizes: Sizes) -> Iterator[Fields]:
    """Yield the choices that the names suggest, the most telling first."""
    for usual in names.TEXT:
        yield from ((name,) for name in sizes if names.normalized(name) == usual)
    system = tuple(name for name in sizes if names.normalized(name) == "system")
    for name in sorted(filter(names.is_chat, sizes), key=lambda name: -sizes[name].sum()):
        parent = name.removesuffix(".text")
        yield (*system, parent if "." in parent else name)
    prompts, answers = _present(sizes, PROMPTS), _present(sizes, ANSWERS)
    if prompts and answers:
        yield prompts + answers
    for name in sizes:
        last = names.last_part(name)
        if (last in names.TEXT or last in names.ALSO_TEXT) and _share(sizes, name) >= _USUAL_SHARE:
            yield (name,)


def _present(sizes: Sizes, usual: Fields) -> Fields:
    forms = [f"{root}{inner}" for root in usual for inner in ("", "_text", ".text", ".content", ".value")]
    found = sorted(
        (name for name in sizes if names.normalized(name) in forms),
        key=lambda n: forms.index(names.normalized(n)),
    )
    return tuple(name for name in found if name.removesuffix(".text") == name or name[:-5] not in found)
