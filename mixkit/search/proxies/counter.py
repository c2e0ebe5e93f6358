"""Train the default proxy, the byte n-gram counter, on what a run would read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mixkit.config import SearchSettings
from mixkit.gate import VerifiedArm
from mixkit.ngram import model as counter
from mixkit.search.proxies.attempt import new_attempt
from mixkit.search.proxies.dataloader import load_distinct
from mixkit.search.proxies.interface import Metrics, ScoredText
from mixkit.search.proxies.scoring import score
from mixkit.units import format_size


@dataclass(frozen=True)
class CounterProxy:
    """Trains a Kneser-Ney counter, whose scores compare across mixes, unlike those of plain backoff.

    Repeated text is counted once and weighted. Counted again, it would look like evidence that nothing
    new ever follows a context, and more of a useful corpus would score worse.
    """

    texts: dict[str, ScoredText]
    unscored: dict[str, ScoredText]
    step_bytes: int
    order: int
    settings: SearchSettings
    gpus = 0

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
        run_bytes = steps * self.step_bytes
        with new_attempt(folder, self.settings.time_limit_s) as attempt:
            attempt.log(f"Counting {self.order}-grams in {format_size(run_bytes)} of {arm.path}")
            distinct, repeats = load_distinct(arm, run_bytes, seed)
            model = counter.train(distinct, self.order, "kneser-ney", repeats)

            def bits(text: ScoredText) -> NDArray[np.floating]:
                attempt.check()
                return model.bits(text.data)

            return attempt.finish(score(self.texts, self.unscored, bits))
