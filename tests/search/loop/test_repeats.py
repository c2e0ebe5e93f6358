"""A proxy run repeats each domain as often as the real run will."""

import json
from pathlib import Path

import pytest


def epochs(row, domain):
    """Count how often a run's arm holds each word of the domain, from the files themselves."""
    files = list((Path(row["log"]).parent / "arm" / domain).iterdir())
    lines = [line for file in files for line in file.read_text().splitlines()]
    return sum(map(len, lines)) / sum(map(len, set(lines)))


@pytest.mark.parametrize(("flags", "expected"), [((), 3), (("--no-simulate-repeats",), 1)])
def test_a_trainers_arm_has_the_real_runs_epochs(search, trainer, flags, expected):
    result = search(1, *trainer(), "--target-bytes", "1026kB", *flags)  # each domain has 114 kB to give
    assert [epochs(result.rows[0], name) for name in ("code", "prose")] == pytest.approx(
        [expected] * 2, rel=0.1
    )
    assert result.best["scale"]["max_epochs"] == 4
    assert result.best["scale"]["epochs"]["code"] == pytest.approx(3, rel=0.05)


def test_a_size_in_tokens_bounds_the_mix_and_becomes_the_arms(search, cli, corpora):
    trainer = ("--for", "nanogpt", "--tokenizer", "bytes")
    assert "without a tokenizer" in search(2, "--target-tokens", "900k", exit_code=2).stderr
    best = search(2, "--task", "mine=code-task.jsonl", "--target-tokens", "900k", *trainer).best
    assert best["scale"]["epochs"]["code"] == pytest.approx(4, rel=0.01)
    built = cli("build-arm", *corpora, *trainer, "--recommendation", "automix-recommendation.json")
    assert built.exit_code == 0, built.output
    domains = json.loads(Path("arms/arm.manifest.json").read_text())["domains"]
    assert sum(each["tokens"] for each in domains.values()) == 900_000
