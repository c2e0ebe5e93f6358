"""Walk an arm's directory tree, with one `stat` for each file and no file opened."""

import errno
import os
import stat
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mixkit.runtime import Stamp

TOP = "."
"""The folder of the files that lie at a tree's top level, and the path of the tree as a whole."""

Kind = Literal["broken-link", "folder-link", "special", "forbidden", "hidden-folder"]

_SPECIAL = {stat.S_IFIFO: "a FIFO", stat.S_IFSOCK: "a socket"}
_BROKEN = {
    errno.ENOENT: "does not exist",
    errno.ENOTDIR: "does not exist",
    errno.ELOOP: "leads into a loop of links",
}


class IrregularEntry(NamedTuple):
    """An entry that is neither a regular file nor a folder that the walk enters."""

    kind: Kind
    detail: str = ""


@dataclass(frozen=True)
class Tree:
    """The entries of an arm's folder. Names are paths from `root`, in a stable order."""

    root: str
    files: dict[str, dict[str, Stamp]] = field(default_factory=dict)
    """For each top-level folder, the regular files anywhere below it, as their links lead to them."""
    irregular: dict[str, IrregularEntry] = field(default_factory=dict)

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def irregular_of(self, kind: Kind) -> dict[str, str]:
        """The detail of each entry of one kind."""
        return {name: entry.detail for name, entry in self.irregular.items() if entry.kind == kind}


def folder_of(name: str) -> str:
    """Name the top-level folder that holds a file."""
    folder, slash, _ = name.partition("/")
    return folder if slash else TOP


def walk(root: str) -> Tree:
    """List a folder at every depth. Links to folders are not entered, so the walk always ends."""
    tree, waiting = Tree(root), [""]
    while waiting:
        prefix = waiting.pop()
        try:
            waiting += reversed(_list_folder(tree, prefix))
        except OSError as error:
            if not prefix:
                raise
            tree.irregular[prefix[:-1]] = IrregularEntry("forbidden", str(error.strerror))
    if not tree.files[TOP]:
        del tree.files[TOP]
    return tree


def _list_folder(tree: Tree, prefix: str) -> list[str]:
    """Record one folder's entries, and return the prefixes of the folders to enter."""
    files, below = tree.files.setdefault(folder_of(prefix), {}), []
    handle = os.open(tree.path(prefix), os.O_RDONLY | os.O_DIRECTORY)
    try:
        for leaf in sorted(os.listdir(handle)):
            name = prefix + leaf
            try:
                status = os.stat(leaf, dir_fd=handle)
            except OSError as error:
                tree.irregular[name] = _unreachable(tree.path(name), error)
                continue
            if stat.S_ISREG(status.st_mode):
                files[name] = Stamp.of(status)
            elif not stat.S_ISDIR(status.st_mode):
                what = _SPECIAL.get(stat.S_IFMT(status.st_mode), "a device")
                tree.irregular[name] = IrregularEntry("special", what)
            elif os.path.islink(tree.path(name)):
                tree.irregular[name] = IrregularEntry("folder-link", os.path.realpath(tree.path(name)))
            elif leaf.startswith("."):
                tree.irregular[name] = IrregularEntry("hidden-folder")
            else:
                below.append(f"{name}/")
    finally:
        os.close(handle)
    return below


def _unreachable(path: str, error: OSError) -> IrregularEntry:
    if error.errno in _BROKEN and os.path.islink(path):
        return IrregularEntry("broken-link", f"{os.readlink(path)}, which {_BROKEN[error.errno]}")
    return IrregularEntry("forbidden", str(error.strerror))
