from pathlib import Path

import numpy as np
import pytest

from mixkit.arms import load_pool
from mixkit.compare.baselines import baseline_mixes, simple_baselines
from mixkit.config import Project

LINES = {"small": 100, "medium": 1900, "large": 8000}


@pytest.fixture
def pool(runtime):
    rng = np.random.default_rng(0)
    for name, lines in LINES.items():
        words = ["".join(word) for word in rng.choice(list("etaoinshrdlu"), (lines // 4, 5))]
        Path(f"{name}.txt").write_text(
            "".join(" ".join(line) + "\n" for line in rng.choice(words, (lines, 10)))
        )
    domains = {name: f"{name}.txt" for name in LINES}
    return lambda **search: load_pool(Project(domains=domains, search=search, held_out={"share": 0}), runtime)


def test_the_baselines_follow_sizes_and_prices(pool, runtime):
    mixes = baseline_mixes(pool(), runtime)
    assert mixes["uniform"] == pytest.approx([1 / 3] * 3)
    assert mixes["by size"] == pytest.approx([0.01, 0.19, 0.8])
    assert mixes["UniMax"] == pytest.approx([0.04, 0.48, 0.48])
    assert mixes["g x q"].argmax() == 2


def test_unimax_follows_the_runs_size_and_every_baseline_the_pins(pool):
    mixes = simple_baselines(pool(target_bytes=600_000, max_epochs=2, pin={"small": 0.015}))
    assert mixes["UniMax"] == pytest.approx([0.015, 0.38, 0.605])
    assert {mix[0] for mix in mixes.values()} == {0.015}
