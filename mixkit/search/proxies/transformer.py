"""Train the transformer proxy on what a run would read, and score it.

The run reads whole files, and then its sequences are shuffled across the whole run.
Without that shuffle a short run meets the domains one after another, forgets the early ones, and its
scores say mostly which file came last.
"""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mixkit.config import SearchSettings
from mixkit.errors import Message, MixkitError, Setting
from mixkit.gate import VerifiedArm
from mixkit.runtime.gpus import claim_gpus
from mixkit.search.proxies.attempt import Attempt, new_attempt
from mixkit.search.proxies.dataloader import load
from mixkit.search.proxies.interface import Metrics, RunFailed, ScoredText
from mixkit.search.proxies.network import PRESETS, ByteTransformer
from mixkit.search.proxies.scoring import score
from mixkit.seeds import generator

_WARM_UP = 0.05
_LOG_LINES = 20
_PASS_BYTES = 8192  # a larger step is taken in several passes, so that memory does not grow with it
_NEWLINE = ord("\n")
_APPLE_GPU = threading.Lock()


@dataclass(frozen=True)
class TransformerProxy:
    """Trains a byte transformer of the preset size, and scores it on the `texts`."""

    texts: dict[str, ScoredText]
    unscored: dict[str, ScoredText]
    step_bytes: int
    settings: SearchSettings

    @property
    def gpus(self) -> int:
        return self.settings.gpus if self.settings.device in ("auto", "cuda") else 0

    @property
    def context(self) -> int:
        return min(PRESETS[self.settings.preset].context, self.step_bytes)

    @property
    def rate(self) -> float:
        """The highest learning rate."""
        return PRESETS[self.settings.preset].learning_rate

    def new_model(self, rng: np.random.Generator) -> ByteTransformer:
        return ByteTransformer(
            PRESETS[self.settings.preset], torch.Generator().manual_seed(int(rng.integers(2**62)))
        )

    def rows(self, arm: VerifiedArm, size: int, seed: int, rng: np.random.Generator) -> NDArray[np.uint8]:
        """Read `size` bytes of an arm as shuffled sequences, each with the byte before it."""
        stream = np.insert(load(arm, size, seed), 0, _NEWLINE)
        return rng.permutation(sliding_window_view(stream, self.context + 1)[:: self.context])

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
        rng = generator(seed, "transformer")
        with (
            own_device(self.settings.device) as device,
            new_attempt(folder, self.settings.time_limit_s) as attempt,
        ):
            model = self.new_model(rng).to(device)
            size = sum(weights.numel() for weights in model.parameters())
            attempt.log(f"Training {size:,} parameters on {device} for {steps:,} steps of {arm.path}")
            backward = mean_loss(
                model, np.array_split(self.rows(arm, steps * self.step_bytes, seed, rng), steps)
            )
            deque(train(model, optimizer_for(model), range(steps), self.rate, backward, attempt), 0)
            return attempt.finish(
                score(self.texts, self.unscored, lambda text: _bits(model, text, self.context, attempt))
            )


def choose_device(asked: str) -> str:
    """Check that the device is there or, for `auto`, take the best that is."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if asked == "auto":
        return next(name for name, found in present.items() if found)
    if not present[asked]:
        raise MixkitError(f"torch finds no {asked} device here.", 'Use "auto" or "cpu".', setting="device")
    return asked


@contextmanager
def own_device(asked: str) -> Iterator[str]:
    """Take the CUDA device that the fewest runs are using, or wait for a turn on Apple's GPU."""
    device = choose_device(asked)
    with ExitStack() as stack:
        if device == "cuda":
            (index,) = stack.enter_context(claim_gpus(1, torch.cuda.device_count()))
            stack.enter_context(torch.cuda.device(index))
            device = f"cuda:{index}"
        elif device == "mps":
            stack.enter_context(_APPLE_GPU)  # two threads on it at once kill the process
        try:
            yield device
        except torch.OutOfMemoryError as error:
            remedy = Message("Use a smaller ", Setting("preset"), ".")
            raise RunFailed(f"{device} is out of memory.", remedy) from error


def nats(model: ByteTransformer, rows: NDArray[np.uint8]) -> torch.Tensor:
    """Compute the loss on each byte of these rows, in bfloat16 where the GPU has it."""
    device = model.embedding.weight.device
    halved = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    with torch.autocast("cuda", torch.bfloat16, enabled=halved):
        losses: torch.Tensor = model(torch.tensor(rows, device=device).long())
    return losses


def passes(rows: int, context: int) -> list[slice]:
    """Divide a batch's rows into micro-batches of bounded size."""
    size = _PASS_BYTES // context
    return [slice(start, start + size) for start in range(0, rows, size)]


def optimizer_for(model: ByteTransformer) -> torch.optim.Optimizer:
    """Make the model's AdamW. `train` sets its learning rate."""
    return torch.optim.AdamW(model.parameters(), betas=(0.9, 0.95), weight_decay=0.05, foreach=True)


def mean_loss(model: ByteTransformer, batches: list[NDArray[np.uint8]]) -> Callable[[int], float]:
    """Make the function that takes the gradient of a step's mean loss, and gives that in bits per byte."""

    def backward(step: int) -> float:
        batch = batches[step]
        for part in passes(len(batch), batch.shape[1] - 1):
            losses = nats(model, batch[part])
            torch.autograd.backward(losses.sum() / batch[:, 1:].size)
        return losses.mean().item() / math.log(2)

    return backward


def train(
    model: ByteTransformer,
    optimizer: torch.optim.Optimizer,
    steps: range,
    peak_rate: float,
    backward: Callable[[int], float],
    attempt: Attempt,
) -> Iterator[int]:
    """Take these last steps of a run, and yield the count of each. The rate rises, and then falls to 0."""
    last = steps.stop
    for step in (index + 1 for index in steps):
        attempt.check()
        optimizer.param_groups[0]["lr"] = peak_rate * min(step / (_WARM_UP * last), (last + 1 - step) / last)
        optimizer.zero_grad()
        bits = backward(step - 1)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if step % math.ceil(last / _LOG_LINES) == 0:
            attempt.log(f"step {step}: {bits:.3f} bits per byte")
        yield step


@torch.inference_mode()
def _bits(model: ByteTransformer, text: ScoredText, context: int, attempt: Attempt) -> NDArray[np.float32]:
    """Compute each byte's code length, from rows that overlap by a quarter and have a byte to count."""
    stride = context - context // 4
    tail = -len(text.data) % stride
    padded = np.pad(
        np.frombuffer(text.data, np.uint8), (context - stride + 1, tail), constant_values=_NEWLINE
    )
    rows = sliding_window_view(padded, context + 1)[::stride]
    wanted = np.flatnonzero(np.pad(text.mask, (0, tail)).reshape(-1, stride).any(axis=1))
    bits = np.zeros((len(rows), stride), np.float32)
    for part in passes(len(wanted), context):
        attempt.check()
        bits[wanted[part]] = nats(model, rows[wanted[part]])[:, -stride:].cpu().numpy() / math.log(2)
    return bits.ravel()[: len(text.data)]
