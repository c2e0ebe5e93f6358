"""DoReMi, on domains where the answer is known."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("torch")

from mixkit.search.proxies import doremi, transformer

FLAGS = ("--method", "doremi", "--step-bytes", 1280, "--no-counter-prior")


def test_noise_and_trivial_text_lose_weight(cli, corpora):
    noise = np.random.default_rng(0).integers(33, 127, (2000, 60), np.uint8)
    Path("noise.txt").write_text("".join(line.tobytes().decode() + "\n" for line in noise))
    Path("trivial.txt").write_text("".join(f"{'a' * (50 + number % 2 * 900)}\n" for number in range(240)))
    Path("python.txt").write_text(
        "".join(Path(each.__file__).read_text() for each in (shutil, json.decoder, pytest))
    )
    domains = [f"--corpus={name}={name}.txt" for name in ("python", "noise", "trivial")]
    ran = cli("search", *domains, *FLAGS, "--proxy-steps", 120, "--proxy-runs", 2, "--json")
    ratio = json.loads(ran.stdout)["ratio"]
    assert ratio["noise"] < 0.25 > ratio["trivial"]
    assert cli("build-arm", *domains, "--recommendation", "automix-recommendation.json").exit_code == 0


def test_an_interrupted_run_goes_on_to_the_same_weights(search, monkeypatch):
    whole = search(2, *FLAGS).best["ratio"]
    for leftover in ("report.jsonl", *Path(".mixkit/search").glob("*/doremi/*.pt")):
        Path(leftover).unlink()
    real, steps = doremi._reweighted_step, []

    def failing(*arguments):
        steps.append(1)
        if len(steps) == 8:
            raise OSError("the disk is full")
        return real(*arguments)

    monkeypatch.setattr(doremi, "_CHECKPOINT_S", 0)
    monkeypatch.setattr(doremi, "_reweighted_step", failing)
    search(2, *FLAGS, exit_code=2)
    assert search(2, *FLAGS).best["ratio"] == whole
    assert len(steps) == 12 + 1


def test_a_step_in_several_passes_gives_the_same_weights(search, monkeypatch):
    whole = search(2, *FLAGS).best["ratio"]
    monkeypatch.setattr(transformer, "_PASS_BYTES", 512)
    search(2, *FLAGS, "--out", "parts/report.jsonl")
    in_parts = json.loads(Path("parts/automix-recommendation.json").read_text())["ratio"]
    assert in_parts == pytest.approx(whole, abs=1e-3)
    assert whole != pytest.approx(dict.fromkeys(whole, 1 / 3), abs=0.01)


def test_what_doremi_cannot_do_is_refused(search, trainer):
    assert "--step-bytes 192" in search(2, "--method", "doremi", "--step-bytes", 100, exit_code=2).stderr
    assert "built-in transformer" in search(2, "--method", "doremi", *trainer(), exit_code=2).stderr
