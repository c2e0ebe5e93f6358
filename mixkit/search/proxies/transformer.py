"""The transformer proxy: train on what a run would read, then score.

The run reads whole files, and then its sequences are shuffled across the whole run.
Without that shuffle a short run meets the domains one after another, forgets the early ones, and its
scores say mostly which file came last.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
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
    texts: dict[str, ScoredText]
    unscored: dict[str, ScoredText]
    step_bytes: int
    settings: SearchSettings

    @property
    def gpus(self) -> int:
        return self.settings.gpus if self.settings.device in ("auto", "cuda") else 0

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
        preset = PRESETS[self.settings.preset]
        context = min(preset.context, self.step_bytes)
        rng = generator(seed, "transformer")
        with (
            own_device(self.settings.device) as device,
            new_attempt(folder, self.settings.time_limit_s) as attempt,
        ):
            model = ByteTransformer(preset, torch.Generator().manual_seed(int(rng.integers(2**62))))
            size = sum(weights.numel() for weights in model.parameters())
            attempt.log(f"Training {size:,} parameters on {device} for {steps:,} steps of {arm.path}")
            stream = np.insert(load(arm, steps * self.step_bytes, seed), 0, _NEWLINE)
            rows = rng.permutation(sliding_window_view(stream, context + 1)[::context])
            try:
                _train(model.to(device), np.array_split(rows, steps), preset.learning_rate, attempt)
                metrics = score(self.texts, self.unscored, lambda text: _bits(model, text, context, attempt))
            except torch.OutOfMemoryError as error:
                remedy = Message("Use a smaller ", Setting("preset"), ".")
                raise RunFailed(f"{device} is out of memory.", remedy) from error
            return attempt.finish(metrics)


def choose_device(asked: str) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if asked == "auto":
        return next(name for name, found in present.items() if found)
    if not present[asked]:
        raise MixkitError(f"torch finds no {asked} device here.", 'Use "auto" or "cpu".', setting="device")
    return asked


@contextmanager
def own_device(asked: str) -> Iterator[str]:
    """Take the CUDA device that the fewest runs are using, or wait for a turn on Apple's GPU."""
    kind = choose_device(asked)
    if kind == "cuda":
        with claim_gpus(1, torch.cuda.device_count()) as [index], torch.cuda.device(index):
            yield f"cuda:{index}"
    elif kind == "mps":
        with _APPLE_GPU:  # two threads on it at once kill the process
            yield kind
    else:
        yield kind


def _nats(model: ByteTransformer, rows: NDArray[np.uint8]) -> torch.Tensor:
    device = model.embedding.weight.device
    halved = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    with torch.autocast("cuda", torch.bfloat16, enabled=halved):
        nats: torch.Tensor = model(torch.tensor(rows, device=device).long())
    return nats


def _passes(rows: int, context: int) -> list[slice]:
    size = _PASS_BYTES // context
    return [slice(start, start + size) for start in range(0, rows, size)]


def _train(
    model: ByteTransformer, batches: list[NDArray[np.uint8]], peak_rate: float, attempt: Attempt
) -> None:
    """Train with AdamW, at a rate that rises over the first steps and then falls linearly to zero."""
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.95), weight_decay=0.05, foreach=True)
    steps = len(batches)
    for step, batch in enumerate(batches, 1):
        attempt.check()
        rate = peak_rate * min(step / (_WARM_UP * steps), (steps + 1 - step) / steps)
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        for part in _passes(len(batch), batch.shape[1] - 1):
            nats = _nats(model, batch[part])
            torch.autograd.backward(nats.sum() / batch[:, 1:].size)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if step % math.ceil(steps / _LOG_LINES) == 0:
            attempt.log(f"step {step}: {nats.mean().item() / math.log(2):.3f} bits per byte")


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
    for part in _passes(len(wanted), context):
        attempt.check()
        bits[wanted[part]] = _nats(model, rows[wanted[part]])[:, -stride:].cpu().numpy() / math.log(2)
    return bits.ravel()[: len(text.data)]
