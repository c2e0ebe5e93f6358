"""Eval data that gets into the arm."""

import shutil
import textwrap
from collections.abc import Callable
from pathlib import Path

from fault_injections.documents import eval_item, page, read_rows, write_rows
from fault_injections.edit import Edit, Unfit, link
from fault_injections.fault import fault
from fault_injections.scene import EVAL_SET, EXTENSIONS

Leaked = tuple[Path, str]

_FIRST_ITEM = f"{EVAL_SET}:0"


def _planted(edit: Edit, disguise: Callable[[str], str]) -> Leaked:
    """Put an item's question, without its answer, inside a page of one of the arm's sources."""
    path, number = edit.file(), edit.rng.randrange(len(edit.scene.items))
    write_rows(path, [*read_rows(path), page(edit.rng, disguise(edit.scene.items[number]["question"]))])
    return path, f"{EVAL_SET}:{number}"


@fault("eval-link")
def link_to_eval_file(edit: Edit) -> Leaked:
    return link(edit.file(), edit.scene.eval_file), _FIRST_ITEM


@fault("eval-link")
def chain_to_eval_file(edit: Edit) -> Leaked:
    folder = link(edit.new("", edit.scene.root), edit.scene.eval_file.parent)
    hop = link(edit.new(".txt", edit.scene.root), folder / edit.scene.eval_file.name)
    return link(edit.new(".jsonl"), hop), _FIRST_ITEM


@fault("eval-link")
def hard_link_to_eval_file(edit: Edit) -> Leaked:
    (path := edit.new(".jsonl")).hardlink_to(edit.claim(edit.scene.eval_file))
    return path, _FIRST_ITEM


@fault("eval-link")
def link_to_eval_folder(edit: Edit) -> Leaked:
    return link(edit.new(""), edit.scene.eval_file.parent), _FIRST_ITEM


@fault("eval-link")
def link_to_notes_in_eval_folder(edit: Edit) -> Path:
    return link(edit.new(".txt"), edit.scene.eval_file.with_name("README.md"))


@fault("eval-leak")
def copied_eval_file(edit: Edit) -> Leaked:
    return shutil.copyfile(edit.scene.eval_file, edit.new(".jsonl")), _FIRST_ITEM


@fault("eval-leak")
def converted_eval_file(edit: Edit) -> Leaked:
    write_rows(path := edit.new(edit.rng.choice(EXTENSIONS)), edit.scene.items)
    return path, _FIRST_ITEM


@fault("eval-leak")
def eval_file_over_source(edit: Edit) -> Leaked:
    write_rows(path := edit.file(), edit.scene.items)
    return path, _FIRST_ITEM


@fault("eval-leak")
def eval_leak(edit: Edit) -> Leaked:
    return _planted(edit, str)


@fault("eval-leak")
def rewrapped_and_upper_cased_item(edit: Edit) -> Leaked:
    return _planted(edit, lambda text: textwrap.fill(text.upper(), 40))


@fault("eval-leak")
def edited_item(edit: Edit) -> Leaked:
    def with_other_words(text: str) -> str:
        return " ".join("other" if place % 15 == 7 else word for place, word in enumerate(text.split()))

    return _planted(edit, with_other_words)


@fault("eval-leak")
def row_with_eval_id(edit: Edit) -> Leaked:
    write_rows(path := edit.new(".jsonl"), [page(edit.rng) | {"id": edit.scene.items[0]["id"]}])
    return path, _FIRST_ITEM


@fault("eval-leak")
def eval_set_gains_training_text(edit: Edit) -> Leaked:
    """The arm itself does not change, so a cache that looks only at the arm would miss this."""
    path, items = edit.file(), edit.scene.items
    words = max((row["text"].split() for row in read_rows(path)), key=len)[:30]
    if len(words) < 30:
        raise Unfit
    item = eval_item(edit.rng, len(items)) | {"question": " ".join(words)}
    write_rows(edit.claim(edit.scene.eval_file), [*items, item])
    return path, f"{EVAL_SET}:{len(items)}"
