"""Name the folders and files of an arm so that every trainer loads them.

Hugging Face `datasets` skips hidden names and folders that start with `__`, takes anything after a dot
for an extension, and hides all other files once it sees a split word such as `train` or `dev` between
separators. A harmless name is kept as it is.
"""

import re
from collections.abc import Iterable

from mixkit.config import Trainer
from mixkit.corpus import SourceFile, accepts

_SPLIT_WORD = re.compile(
    r"(?<![^-._ 0-9])(train|training|validation|valid|dev|val|test|testing|eval|evaluation)(?![^-._ 0-9])",
    re.IGNORECASE,
)
_UNSAFE_IN_FOLDER = re.compile(r"[][*?:\\\ud800-\udfff]")
_UNSAFE_IN_STEM = re.compile(r"[^\w+=,@-]")
_METADATA = re.compile(
    r"readme|license|config|metadata|state|dataset_(infos?|dict)|instruction|task", re.IGNORECASE
)
_STEM_BYTES = 180


class Namer:
    """Hands out names that differ even on a file system that ignores case."""

    def __init__(self) -> None:
        self._used: set[str] = set()
        self._counts: dict[str, int] = {}

    def unique(self, stem: str, extension: str = "") -> str:
        name = stem + extension
        key = name.casefold()
        while name.casefold() in self._used:
            self._counts[key] = self._counts.get(key, 1) + 1
            name = f"{stem}-{self._counts[key]}{extension}"
        self._used.add(name.casefold())
        return name


def folder_names(domains: Iterable[str]) -> dict[str, str]:
    """Name each domain's folder: `web_dev` gives `web_devset`. A domain with a harmless name keeps it."""
    safe = {name: _SPLIT_WORD.sub(r"\1set", _UNSAFE_IN_FOLDER.sub("_", name)) for name in domains}
    namer = Namer()
    return {
        name: namer.unique(f"x{safe[name]}" if safe[name].startswith("__") else safe[name])
        for name in sorted(safe, key=lambda name: (safe[name] != name, name))
    }


def file_stem(file: SourceFile) -> str:
    """Make a source's name one word without dots: `en/c4-train.00.jsonl.gz` gives `en_c4-trainset_00`."""
    stem = file.name[: len(file.name) - len(file.own_extension)]
    stem = _UNSAFE_IN_STEM.sub("_", stem).lstrip("_-").replace("-of-", "_of_")
    if len(stem) * 4 > _STEM_BYTES:
        stem = stem.encode()[-_STEM_BYTES:].decode(errors="ignore")
    stem = _SPLIT_WORD.sub(r"\1set", stem)
    return f"{stem}_text" if _METADATA.fullmatch(stem) else stem or "text"


def file_extension(file: SourceFile, trainer: Trainer) -> str:
    """Choose the usual extension of the file's format, unless the trainer accepts only the source's own."""
    usual = file.format.extension
    return usual if not trainer.extensions or accepts(trainer, usual) else file.own_extension
