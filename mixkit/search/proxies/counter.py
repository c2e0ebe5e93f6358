"""The default proxy: the byte n-gram counter, trained on what a run would read."""

from dataclasses import dataclass
from pathlib import Path

from mixkit.config import SearchSettings
from mixkit.gate import VerifiedArm
from mixkit.ngram import model as counter
from mixkit.search.proxies.attempt import attempt
from mixkit.search.proxies.dataloader import drain_once
from mixkit.search.proxies.interface import Metric, ScoredText
from mixkit.units import format_size


@dataclass(frozen=True)
class CounterProxy:
    """Always Kneser-Ney: backoff is not normalised, so its scores do not compare across mixes.

    Repeated text is counted once and weighted. Counted again, it would look like evidence that nothing
    new ever follows a context, and more of a useful corpus would score worse.
    """

    texts: dict[str, ScoredText]
    step_bytes: int
    order: int
    settings: SearchSettings

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> dict[str, Metric]:
        with attempt(folder, self.settings.time_limit_s) as run:
            run.log(f"Counting {self.order}-grams in {format_size(steps * self.step_bytes)} of {arm.path}")
            distinct, repeats = drain_once(arm, steps * self.step_bytes, seed)
            model = counter.train(distinct, self.order, "kneser-ney", repeats)
            metrics = {}
            for name, text in self.texts.items():
                run.check()
                metrics[name] = Metric(text.bits_per_byte(model.bits(text.data)))
            return run.finish(metrics)
