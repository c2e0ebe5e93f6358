"""How a search runs, and what it scores."""

from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta

from mixkit.config.evals import EvalSet, ItemFields
from mixkit.config.settings import Count, Default, Location, Positive, Settings, Share, Size, Tokens
from mixkit.errors import Message, MixkitError, Setting

_ONCE, USUAL_EPOCHS = Default(1), Default(4)
"""Up to four epochs, repeated text is nearly as good as new (Muennighoff et al. 2023)."""

_FEWEST_TO_CONFIRM = 6

Preset = Literal["tiny", "small", "medium", "large"]
Gpus = Annotated[int, Meta(ge=0, le=4096, description="a whole number of GPUs")]
Parallel = Annotated[int, Meta(gt=0, le=1024, description="a whole number from 1 to 1024")]


@dataclass(frozen=True)
class Task(ItemFields):
    """Something to optimise the mix for."""

    path: Location | None = None
    """A benchmark's files. Without them, the task is the domain or the trainer's metric of this name."""
    weight: Positive = 1.0
    """Its weight in the mean loss."""
    domain: str | None = None
    """The domain that it draws on most, if known. That saves runs."""
    command: str | None = None
    """An evaluator to run after your trainer."""
    metric: str | None = None
    """Which number of the results to take."""
    higher_is_better: bool | None = None
    """The metric's direction, where the results do not give it."""

    def eval_set(self, paths: tuple[str, ...]) -> EvalSet:
        """Describe the task's files as an eval set, whose items are the task's."""
        return EvalSet(paths, **{each.name: getattr(self, each.name) for each in fields(ItemFields)})


@dataclass(frozen=True)
class SearchSettings(Settings):
    """How `search` runs. The bounds and the run's size also hold for `estimate`, `fit` and `tradeoff`."""

    proxy: Literal["counter", "transformer"] = "counter"
    """What is trained on each mix: a 5-gram model or a small transformer."""
    trainer: str | None = None
    """Your own training command, as the proxy."""
    proxy_runs: Count = 12
    """The whole budget of runs."""
    proxy_steps: Count = 2000
    """Steps in a run, each of `trainer.step_bytes`."""
    preset: Preset = "tiny"
    """The transformer's size: 0.09M, 0.5M, 3.3M or 22M parameters."""
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where it trains."""
    time_limit_s: Positive | None = None
    """Seconds for one run with its evaluators. The flag is `--time-limit`."""
    parallel: Parallel = 1
    """Runs to keep going at once."""
    gpus: Gpus = 0
    """GPUs that each run has to itself."""
    surrogate: Literal["transfer", "quadratic"] = "transfer"
    """The regression from mixes to losses. The quadratic needs far more runs."""
    floor: dict[str, Share] = field(default_factory=dict)
    """Least shares."""
    cap: dict[str, Share] = field(default_factory=dict)
    """Largest shares."""
    pin: dict[str, Share] = field(default_factory=dict)
    """Exact shares."""
    target_bytes: Size | None = None
    """The text that your real run will read."""
    max_epochs: Positive = _ONCE
    """How often that run may read a domain. Given its size, the default is 4."""
    min_improvement: Share = 0.001
    """Stop when the expected improvement is under this part of the scores' standard deviation."""
    counter_prior: bool = True
    """Start from the estimate."""
    earlier_runs: tuple[Location, ...] = ()
    """Runs to learn from: a search's report, or tables of ratios and metrics."""
    default_floor: Share = 0.1
    """The part of its uniform share that a domain without a `floor` keeps."""
    was: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a domain, the earlier runs' domains that it comes from."""
    revised: tuple[str, ...] = ()
    """Domains whose text has changed since those runs."""
    target_tokens: Tokens | None = None
    """The real run's size in the trainer's tokens."""
    simulate_repeats: bool = True
    """Have a transformer or your trainer repeat each domain as often as the real run will."""
    method: Literal["bayesian", "doremi"] = "bayesian"
    """How the mix is chosen."""
    doremi_step: Positive = 1.0
    """DoReMi's step size."""
    confirm_at: tuple[str | int, ...] = ()
    """Larger sizes at which to measure the gain too, each as `STEPS` or `STEPS:PRESET`."""

    @property
    def larger_sizes(self) -> list[tuple[int, Preset]]:
        """The steps and the preset of each of `confirm_at`, the smallest first."""
        sizes: dict[int, Any] = {}
        for each in self.confirm_at:
            steps, _, preset = str(each).strip().partition(":")
            is_preset = self.proxy == "transformer" and preset in get_args(Preset)
            if not steps.isdecimal() or int(steps) <= self.proxy_steps or (preset and not is_preset):
                cause = f"expected more steps than the search's {self.proxy_steps:,}, not {each!r}."
                remedy = "Write it as 8000 or, for the transformer, as 8000:small."
                raise MixkitError(cause, remedy, setting="confirm_at")
            if sizes.setdefault(int(steps), preset or self.preset) != (preset or self.preset):
                cause = f"{steps} steps are given with two models, and a size is the text that is read."
                raise MixkitError(cause, "Give the larger model more steps.", setting="confirm_at")
        return sorted(sizes.items())

    @property
    def is_neural(self) -> bool:
        """Whether the proxy is a model that can overfit, as the counter cannot."""
        return self.trainer is not None or self.proxy != "counter"

    def check(self) -> None:
        if isinstance(self.max_epochs, Default):
            is_sized = self.target_bytes or self.target_tokens
            object.__setattr__(self, "max_epochs", USUAL_EPOCHS if is_sized else _ONCE)
        if self.method == "doremi":
            if self.trainer is not None:
                remedy = "Leave out the trainer, or search by the default method."
                raise MixkitError("DoReMi runs on the built-in transformer.", remedy, setting="method")
            object.__setattr__(self, "proxy", "transformer")
        if self.larger_sizes and self.proxy_runs < _FEWEST_TO_CONFIRM:
            remedy = Message("Give ", Setting("proxy_runs", _FEWEST_TO_CONFIRM), " or more.")
            raise MixkitError(
                "the search is too short to measure its own gain.", remedy, setting="confirm_at"
            )
        if self.trainer is not None and self.proxy != "counter":
            raise MixkitError(
                f"a trainer replaces the {self.proxy} proxy.", "Give one of them.", setting="trainer"
            )
