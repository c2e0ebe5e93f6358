"""Define a decoder-only transformer over bytes: pre-norm blocks with rotary positions.

Each position also gets an embedding of the byte before it, which a short run would otherwise spend many of
its steps learning to attend to.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

_BYTES = 256


@dataclass(frozen=True)
class Preset:
    """The size of a model, and its peak learning rate."""

    layers: int
    width: int
    heads: int
    context: int
    learning_rate: float


PRESETS = {
    "tiny": Preset(layers=2, width=48, heads=2, context=64, learning_rate=2e-2),
    "small": Preset(layers=2, width=128, heads=4, context=128, learning_rate=6e-3),
    "medium": Preset(layers=4, width=256, heads=4, context=256, learning_rate=2e-3),
    "large": Preset(layers=7, width=512, heads=8, context=512, learning_rate=6e-4),
}


class Block(nn.Module):
    """One layer: causal attention, and then a feed-forward network."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_in = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.attention_out = nn.Linear(width, width, bias=False)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width, bias=False),
            nn.GELU(),
            nn.Linear(4 * width, width, bias=False),
        )

    def forward(self, state: Tensor, angles: Tensor) -> Tensor:
        projected = self.attention_in(state).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(
            _rotate(query, angles), _rotate(key, angles), value, is_causal=True
        )
        state = state + self.attention_out(attended.transpose(1, 2).flatten(2))
        return torch.add(state, self.feed_forward(state))


def _rotate(heads: Tensor, angles: Tensor) -> Tensor:
    """Queries and keys are normalised too, which keeps high learning rates stable."""
    first, second = functional.layer_norm(heads, heads.shape[-1:]).chunk(2, dim=-1)
    cos, sin = angles.cos(), angles.sin()
    return torch.cat((first * cos - second * sin, first * sin + second * cos), dim=-1).to(heads.dtype)


class ByteTransformer(nn.Module):
    """A language model whose tokens are the 256 byte values."""

    def __init__(self, preset: Preset, rng: torch.Generator) -> None:
        """Draw the weights from `rng`, because runs in other threads share torch's global generator."""
        super().__init__()
        self.pairs = preset.width // preset.heads // 2
        self.embedding = nn.Embedding(_BYTES, preset.width)
        self.previous = nn.Embedding(_BYTES, preset.width)
        self.blocks = nn.ModuleList(Block(preset.width, preset.heads) for _ in range(preset.layers))
        self.head = nn.Sequential(nn.LayerNorm(preset.width), nn.Linear(preset.width, _BYTES))
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                nn.init.normal_(module.weight, std=0.3, generator=rng)
            elif isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=0.5 * module.in_features**-0.5, generator=rng)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    def forward(self, rows: Tensor) -> Tensor:
        """Compute the cost in nats of each row's bytes after its first."""
        inputs, targets = rows[:, :-1], rows[:, 1:]
        speeds = 1000.0 ** (-torch.arange(self.pairs, device=rows.device) / self.pairs)
        angles = torch.arange(inputs.shape[1], device=rows.device)[:, None] * speeds
        state = self.embedding(inputs) + functional.pad(self.previous(inputs[:, :-1]), (0, 0, 1, 0))
        for block in self.blocks:
            state = block(state, angles)
        logits = self.head(state).float().flatten(0, 1)
        return functional.cross_entropy(logits, targets.flatten(), reduction="none").view_as(targets)
