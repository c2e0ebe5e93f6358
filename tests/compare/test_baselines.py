from pathlib import Path

import numpy as np
import pytest

from mixkit.compare.baselines import anchored_mix, simple_baselines
from mixkit.config import Project, SearchSettings
from mixkit.corpus import list_domains

SIZES = {"small": 6000, "medium": 114_000, "large": 480_000}


def test_the_simple_baselines_follow_the_sizes():
    mixes = simple_baselines(SearchSettings(), SIZES)
    assert mixes["uniform"] == pytest.approx([1 / 3] * 3)
    assert mixes["by size"] == pytest.approx([0.01, 0.19, 0.8])
    assert mixes["UniMax"] == pytest.approx([0.04, 0.48, 0.48])


def test_unimax_follows_the_runs_size_and_every_baseline_the_pins():
    mixes = simple_baselines(SearchSettings(target_bytes=600_000, max_epochs=2, pin={"small": 0.015}), SIZES)
    assert mixes["UniMax"] == pytest.approx([0.015, 0.38, 0.605])
    assert {mix[0] for mix in mixes.values()} == {0.015}


def test_the_anchored_baseline_favours_the_harder_domain_up_to_its_cap(runtime):
    rng = np.random.default_rng(0)
    for name, vocabulary in {"easy": 30, "hard": 3000}.items():
        words = ["".join(word) for word in rng.choice(list("etaoinshrdlu"), (vocabulary, 5))]
        Path(name).write_text("".join(" ".join(line) + "\n" for line in rng.choice(words, (2000, 10))))
    project = Project(domains={"easy": "easy", "hard": "hard"}, search={"cap": {"hard": 0.7}})
    listings = list_domains(project.domains, project.trainer, runtime)
    assert anchored_mix(project, listings, runtime) == pytest.approx([0.3, 0.7])
