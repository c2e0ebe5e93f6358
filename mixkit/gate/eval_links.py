"""Find the entries of an arm that lead to an eval file or folder."""

import os
from dataclasses import dataclass

from mixkit.gate.tree import Tree
from mixkit.leaks import EvalIndex


@dataclass(frozen=True)
class EvalLink:
    """Where an entry leads, when that is eval data."""

    target: str
    """The eval file or folder."""
    items: tuple[str, ...]
    """The eval items that a trainer would get this way."""


def find_eval_links(tree: Tree, index: EvalIndex) -> dict[str, EvalLink]:
    """Find them by device and inode, so that no chain of links or hard link hides one."""
    region, found = index.region(), {}
    for stamps in tree.files.values():
        for name, stamp in stamps.items():
            if target := region.get(stamp[:2]):
                same = (file for file in index.files if file.stamp[:2] == stamp[:2])
                found[name] = EvalLink(target, index.item_ids(same))
    for name, target in tree.irregular_of("folder-link").items():
        below = [file for file in index.files if _within(file.real, target)]
        if below or any(_within(target, folder) for folder in index.folders):
            found[name] = EvalLink(target, index.item_ids(below))
    return found


def _within(path: str, folder: str) -> bool:
    return os.path.commonpath([path, folder]) == folder
