import json
import random
from pathlib import Path

import pytest

from mixkit.config import Project, Trainer
from mixkit.corpus import ReadOptions, detect_read_options, scan, source_file
from mixkit.leaks import build_index, eval_sets


class Bench:
    """Writes eval sets and training files, and looks for one in the other as the gate does."""

    def __init__(self, runtime):
        self.runtime = runtime

    @staticmethod
    def prose(seed, words):
        """Text in a made-up language: no two seeds share a phrase."""
        rng = random.Random(seed)
        syllables = [a + b for a in "bcdfghklmnprstvz" for b in "aeiou"]
        return " ".join("".join(rng.choices(syllables, k=rng.randint(1, 3))) for _ in range(words))

    def items(self, count, words=40):
        return [
            {"question": self.prose(f"q{k}", words) + "?", "answer": self.prose(f"a{k}", words) + "."}
            for k in range(count)
        ]

    @staticmethod
    def write(name, content):
        path = Path(name).absolute()
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        path.write_text(text, encoding="utf-8")
        return path

    def index(self, *paths, project=None):
        return build_index(eval_sets(project or Project(), paths, self.runtime.state), self.runtime)

    def file(self, path, trainer=None):
        (file,), _ = detect_read_options(
            [source_file(str(path), ReadOptions())], trainer or Trainer(), self.runtime
        )
        return file

    def scan(self, index, path, trainer=None):
        (found,) = scan([self.file(path, trainer)], self.runtime, index)
        assert found.error is None
        return found

    def leaked(self, index, path, trainer=None):
        return sorted({leak.item for leak in index.leaks(self.scan(index, path, trainer).matches)})

    def in_pages(self, index, *texts):
        """The items found when each text is in the middle of a page of its own."""
        pages = [
            {"text": f"{self.prose(k, 300)}\n{text}\n{self.prose(~k, 300)}"} for k, text in enumerate(texts)
        ]
        return self.leaked(index, self.write("train.jsonl", pages))

    def found(self, rows, *texts):
        return self.in_pages(self.index(self.write("quiz.jsonl", rows)), *texts)


@pytest.fixture
def bench(runtime):
    return Bench(runtime)
