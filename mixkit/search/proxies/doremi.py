"""Learn domain weights by DoReMi (Xie et al. 2023), with the transformer.

A reference model is trained on one arm. A second model is then trained on batches that hold every domain
equally, under weights that grow for each domain in which it lags the reference. The result is those
weights' mean over all steps. Both trainings keep a checkpoint, so a killed run goes on to the same result.

At each step, a domain's weight is multiplied by `exp(doremi_step * excess)`. The excess is the mean, over the
domain's bytes, of how far the model's loss lies above the reference's, or 0. The weights are normalised, and
0.001 of the uniform mix is added.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from mixkit import stored
from mixkit.config import SearchSettings
from mixkit.gate import VerifiedArm
from mixkit.search.proxies import transformer
from mixkit.search.proxies.attempt import Attempt, new_attempt
from mixkit.search.proxies.interface import Metric, Metrics
from mixkit.search.proxies.network import ByteTransformer
from mixkit.search.proxies.transformer import TransformerProxy
from mixkit.seeds import generator

_SMOOTHING = 1e-3  # of the uniform mix, in each step's weights
_CHECKPOINT_S = 20.0


@dataclass(frozen=True)
class DoReMi:
    """Runs as a proxy does, on an arm with equal shares. Its metrics are the domains' weights."""

    proxy: TransformerProxy
    reference_arm: VerifiedArm

    @property
    def gpus(self) -> int:
        return self.proxy.gpus

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
        proxy, rng = self.proxy, generator(seed, "doremi")
        with transformer.own_device(proxy.settings.device) as device, new_attempt(folder, None) as attempt:
            reference, model = (proxy.new_model(rng).to(device) for _ in range(2))
            batches = np.array_split(
                proxy.rows(self.reference_arm, steps * proxy.step_bytes, seed, rng), steps
            )
            attempt.log(f"Training the reference model on {device} for {steps:,} steps")
            backward = transformer.mean_loss(reference, batches)
            self._train(reference, steps, backward, torch.zeros(0), folder / "reference.pt", attempt)
            self.reference_arm.require_unchanged()

            each = proxy.step_bytes // proxy.context // len(arm.domains)
            own_arms = (replace(arm, domains={name: files}) for name, files in arm.domains.items())
            rows = np.stack([proxy.rows(own, steps * each * proxy.context, seed, rng) for own in own_arms])
            weights = torch.zeros(2, len(rows), dtype=torch.float64)  # the present ones, and their sum so far
            weights[0] = 1 / len(rows)

            def reweighted(step: int) -> float:
                batch = np.concatenate(rows[:, step * each : (step + 1) * each])
                return _reweighted_step(model, reference, batch, weights, proxy.settings)

            attempt.log(f"Training under learned weights, with {each} sequences of each domain a step")
            self._train(model, steps, reweighted, weights, folder / "reweighted.pt", attempt)
            return attempt.finish(
                dict(zip(arm.domains, map(Metric, (weights[1] / steps).tolist()), strict=True))
            )

    def _train(
        self,
        model: ByteTransformer,
        steps: int,
        backward: Callable[[int], float],
        weights: torch.Tensor,
        checkpoint: Path,
        attempt: Attempt,
    ) -> None:
        """Train from the checkpoint, if there is one. It holds the model, the optimizer and `weights`."""
        optimizer, done, saved_at = transformer.optimizer_for(model), 0, time.monotonic()
        if checkpoint.exists():
            state = torch.load(checkpoint, "cpu", weights_only=True)
            model.load_state_dict(state["model"])
            optimizer.load_state_dict(state["optimizer"])
            weights[:], done = state["weights"], state["steps"]
            attempt.log(f"Resuming after step {done:,}")
        for step in transformer.train(
            model, optimizer, range(done, steps), self.proxy.rate, backward, attempt
        ):
            if step == steps or time.monotonic() - saved_at > _CHECKPOINT_S:
                state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
                with stored.replacing(checkpoint) as scratch:
                    torch.save({**state, "weights": weights, "steps": step}, scratch)
                saved_at = time.monotonic()


def _reweighted_step(
    model: ByteTransformer,
    reference: ByteTransformer,
    batch: np.typing.NDArray[np.uint8],
    weights: torch.Tensor,
    settings: SearchSettings,
) -> float:
    """Update the weights by each domain's excess loss on this batch, and take the gradient under them."""
    parts, domains = transformer.passes(len(batch), batch.shape[1] - 1), weights.shape[1]
    with torch.no_grad():
        least = torch.cat([transformer.nats(reference, batch[part]) for part in parts])
    with torch.set_grad_enabled(
        len(parts) == 1
    ):  # several passes are run again, so that memory stays bounded
        own = torch.cat([transformer.nats(model, batch[part]) for part in parts])
    excess = (own.detach() - least).clamp(min=0).view(domains, -1).mean(1).cpu().double()
    grown = torch.softmax(weights[0].log() + settings.doremi_step * excess, 0)
    weights[0] = (1 - _SMOOTHING) * grown + _SMOOTHING / domains
    weights[1] += weights[0]
    by_row = (weights[0] * domains / own.numel()).repeat_interleave(len(batch) // domains).to(own)
    for part in parts:
        nats = own if len(parts) == 1 else transformer.nats(model, batch[part])
        torch.autograd.backward(nats.sum(1) @ by_row[part])
    return own.mean().item() / math.log(2)
