"""Play the life of a project through the command line, and hold every pass against a plain reader.

The configuration is edited, the corpus grows, and a source is rewritten, also in the middle of a build.

1. An arm that passes holds no held-out text and no eval text, and has the configured shares.
2. The held-out text stays the same.
3. The command that the gate suggests, run exactly as it is printed, mends the arm and touches no other.

The reader here shares no code with mixkit.
"""

import json
import random
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from click.testing import CliRunner, Result

from fault_injections.documents import prose
from mixkit import MixkitError, build_arm, load_project
from mixkit.cli.main import program
from mixkit.runtime import Reporter, Runtime

ARMS = ("first", "second")
_ROWS = 150


class Interrupter(Reporter):
    """Acts just before a command's `step`th piece of work."""

    def __init__(self, step: int, act: Callable[[], None]) -> None:
        self.step, self.act, self.steps = step, act, 0

    @contextmanager
    def progress(self, label: str, total: float) -> Iterator[Callable[[float], None]]:
        self.steps += 1
        if self.steps == self.step:
            self.act()
        yield lambda amount: None


def run(*arguments: str) -> Result:
    return CliRunner().invoke(program, arguments, catch_exceptions=False)


def suggested(output: str) -> list[str]:
    """The arguments of the first command that follows `Run:` in some output."""
    found = re.search(r"Run: mixkit (.*)", output)
    assert found, f"no command is suggested in: {output}"
    return shlex.split(found[1])


def read(path: Path) -> list[str]:
    lines = path.read_text().splitlines()
    return [json.loads(line)["text"] for line in lines] if path.suffix == ".jsonl" else lines


def write(path: Path, rows: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(f"{json.dumps({'text': row}) if path.suffix == '.jsonl' else row}\n" for row in rows)
    )


@dataclass
class Life:
    """A project in the current folder, with two domains and two arms."""

    rng: random.Random
    shares: dict[str, float] = field(default_factory=lambda: dict(zip(ARMS, (0.5, 0.3), strict=True)))
    """The share of the domain `a` in each arm."""
    questions: list[str] = field(default_factory=list)
    held_out: dict[str, list[str]] = field(default_factory=dict)

    def rows(self, count: int) -> list[str]:
        return [prose(self.rng, self.rng.randint(15, 40)) for _ in range(count)]

    def source(self) -> Path:
        return self.rng.choice(sorted(Path("corpus").glob("*/*")))

    def configure(self) -> None:
        write(Path("quiz.jsonl"), self.questions)
        arms = (
            f"[arms.{name}]\nshares = {{ a = {share}, b = {1 - share} }}\n"
            for name, share in self.shares.items()
        )
        Path("mixkit.toml").write_text(
            f'[domains]\na = "corpus/a"\nb = "corpus/b"\n[evals]\nquiz = "quiz.jsonl"\n{"".join(arms)}'
        )


def shares_edited(life: Life) -> None:
    life.shares[life.rng.choice(ARMS)] = life.rng.choice([0.25, 0.375, 0.625, 0.75])
    life.configure()


def eval_item_added(life: Life) -> None:
    life.questions.append(max(life.rng.sample(read(life.source()), 10), key=len))
    life.configure()


def shard_added(life: Life) -> None:
    source = life.source()
    write(source.with_stem(f"new-{life.rng.getrandbits(32)}"), life.rows(_ROWS))


def overlapping_shard_added(life: Life) -> None:
    source = life.source()
    write(life.source().with_stem(f"new-{life.rng.getrandbits(32)}"), [*life.rows(_ROWS), *read(source)[::2]])


def source_rewritten(life: Life) -> None:
    source, new = life.source(), life.rows(10)
    write(source, life.rng.choice([[*new, *read(source)], [*read(source), *new]]))


def source_rewritten_in_a_build(life: Life) -> None:
    interrupter = Interrupter(life.rng.randint(1, 6), lambda: source_rewritten(life))
    with Runtime(reporter=interrupter) as runtime, suppress(MixkitError):
        build_arm(load_project(), life.rng.choice(ARMS), repair=True, runtime=runtime)


def arm_built_again(life: Life) -> None:
    result = run("build-arm", f"--again={life.rng.choice(ARMS)}")
    assert result.exit_code == 0, result.output


def held_out_text_added_to_an_arm(life: Life) -> None:
    folder = Path("arms", life.rng.choice(ARMS), "a")
    write(folder / "more.txt", life.rng.sample(life.held_out["a"], 2))


def manifests_deleted(life: Life) -> None:
    for path in Path("arms").glob(f"{life.rng.choice(ARMS)}.[mM]*"):
        path.unlink()


def cache_cleaned(life: Life) -> None:
    assert run("clean", "--unused-days=0").exit_code == 0


EVENTS = (
    shares_edited,
    eval_item_added,
    shard_added,
    overlapping_shard_added,
    source_rewritten,
    source_rewritten_in_a_build,
    arm_built_again,
    held_out_text_added_to_an_arm,
    manifests_deleted,
    cache_cleaned,
)


def live(seed: int, events: Iterable[Callable[[Life], None]]) -> Counter[str]:
    """Raise `AssertionError` where a property breaks. Count the events, and the arms that were mended."""
    life, taken = Life(random.Random(seed)), Counter[str]()
    life.questions = life.rows(2)
    for name in "ab":
        ending, files = life.rng.choice([".txt", ".jsonl"]), life.rng.choice([1, 3, 24])
        for number in range(files):
            write(Path("corpus", name, f"{number}{ending}"), life.rows(3 * _ROWS // files))
    life.configure()
    assert run("build-arm", "--held-out=held").exit_code == 0
    life.held_out = {name: read(Path("held", f"{name}.txt")) for name in "ab"}
    for event in events:
        event(life)
        taken[event.__name__.replace("_", "-")] += 1
        for arm in ARMS:
            taken["mended"] += _mend(arm)
            _hold(life, arm)
    result = run("build-arm", "--held-out=held")  # it refuses to replace other text
    assert result.exit_code == 0, result.output
    return taken


def _mend(arm: str) -> bool:
    if (result := run("verify", arm)).exit_code == 0:
        return False
    others = dict(_entries(other for other in ARMS if other != arm))
    mended = run(*suggested(result.output))
    assert mended.exit_code == run("verify", arm).exit_code == 0, f"{result.output}\n{mended.output}"
    assert others == dict(_entries(other for other in ARMS if other != arm)), "another arm was touched"
    return True


def _entries(arms: Iterable[str]) -> Iterator[tuple[Path, tuple[int, int]]]:
    for arm in arms:
        for path in (*Path("arms").glob(f"{arm}*"), *Path("arms", arm).rglob("*")):
            yield path, (path.lstat().st_ino, path.lstat().st_mtime_ns)


def _hold(life: Life, arm: str) -> None:
    texts = {
        name: "".join(f"{row}\n" for path in Path("arms", arm, name).iterdir() for row in read(path))
        for name in "ab"
    }
    whole = "".join(texts.values())
    assert abs(len(texts["a"]) / len(whole) - life.shares[arm]) <= 0.001, f"{arm} has other shares"
    assert not [each for each in life.questions if each in whole], f"{arm} holds eval text"
    lines = [line for own in life.held_out.values() for line in own if len(line) >= 60]
    assert not [line for line in lines if line in whole], f"{arm} holds held-out text"
