"""Keep each domain's topic model in the state folder, so that its topics are found only once."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import xxhash

from mixkit import stored
from mixkit.corpus.files import SourceFile
from mixkit.corpus.topics.model import MOST_TOPICS, Classifier, Topic, TopicModel
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime
from mixkit.units import count as counted

_KIND, _VERSION = "topics", 1
_RECORDED_FILES = 1000


@dataclass(frozen=True)
class _StoredModel:
    digest: str
    topics: tuple[Topic, ...]
    files: tuple[str, ...]
    """The names and sizes of some of the files that the domain had."""
    classifier: Classifier


def topic_model(
    name: str, files: Sequence[SourceFile], count: int, seed: int, runtime: Runtime
) -> TopicModel:
    """Load the `count` topics of the domain `name`, or find them in its files if there are none yet.

    `files` and `seed` matter only that first time: no new shard and no other seed changes a label.
    """
    if not 2 <= count <= MOST_TOPICS:
        raise MixkitError(f"{name} can have 2 to {MOST_TOPICS} topics, not {count}.", setting="topics")
    path = model_path(name, count, runtime)
    described = [f"{file.name} {file.stamp.size}" for file in files]
    if not os.path.lexists(path):
        from mixkit.corpus.topics.fit import fit_topics
        from mixkit.corpus.topics.sample import sample_documents

        sample = sample_documents(files, seed, runtime)
        with runtime.reporter.progress(f"Finding topics in {name}", 0):
            model = TopicModel(path, *fit_topics(name, sample, count, seed))
        some = tuple(described[:: len(files) // _RECORDED_FILES + 1])
        if not os.path.lexists(path):  # another command may have stored its model, and used it, by now
            stored.save(
                path, _StoredModel(model.digest, model.topics, some, model.classifier), _KIND, _VERSION
            )
            found = f"{name}: found {count} topics in {counted(len(sample.texts), 'document')}."
            runtime.reporter.note(f"{found} Later commands take them from {os.path.relpath(path)}.")
    model, fitted_on = _load(path)
    if fitted_on.isdisjoint(described):
        runtime.reporter.note(
            f"{name}: its topics were found in other files than it has now. "
            f"For topics of these files, delete {os.path.relpath(path)} or give the domain another name."
        )
    return model


def model_path(name: str, count: int, runtime: Runtime) -> Path:
    """Give the place of a domain's topic model in the state folder."""
    return runtime.state / "topics" / f"{_file_stem(name)}-{count}.json"


def _load(path: Path) -> tuple[TopicModel, set[str]]:
    found = stored.load(path, _StoredModel, _KIND, _VERSION)
    model = TopicModel(path, found.topics, found.classifier)
    if model.digest != found.digest:
        raise MixkitError(
            "this topic model was changed after it was stored.",
            "Restore it, or delete it to find the topics again.",
            path=path,
        )
    return model, set(found.files)


def _file_stem(name: str) -> str:
    """Spell a domain's name for any file system. A long one is hashed."""
    stem = quote(name, safe="", errors="surrogatepass")
    return stem if len(stem) < 200 else xxhash.xxh3_64_hexdigest(stem.encode())
