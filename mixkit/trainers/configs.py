"""An arm's weights as each trainer's configuration takes them, and the table of all targets."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from mixkit.arms.drift import total_variation
from mixkit.arms.manifest import SHARE_TOLERANCE
from mixkit.errors import MixkitError
from mixkit.trainers import loaders as export_loaders
from mixkit.trainers.mix import Mix, Unit, Written, few_documents, groups_of, whole_parts

_LEVANTER_BLOCKS = (2048, 4096, 8192, 16384, 32768)  # its default, up to the last power of two that it takes
_LEVANTER_ERROR = 0.05
_TOKEN_MARGIN = 0.95  # token counts come from a sample
_PLAIN_KEY = re.compile(r"(?!(y|n|yes|no|on|off|true|false|null)$)[a-z][a-z_]*")


def _decimal(number: float) -> str:
    """Never with an exponent: YAML 1.1 reads `1e-05` as a string."""
    return re.sub(r"(?<=\d)0+$", "", f"{number:.15f}")


def _yaml(value: Any, indent: str = "") -> str:
    """Block style, quoted so that a domain called `no` or `2024` stays a name."""
    if isinstance(value, dict):
        keys = (key if _PLAIN_KEY.fullmatch(key) else _yaml(key).lstrip() for key in value)
        items = (_yaml(item, indent + "  ") for item in value.values())
        return "".join(f"\n{indent}{key}:{item}" for key, item in zip(keys, items, strict=True))
    if isinstance(value, list):
        return "".join(f"\n{indent}- {_yaml(item, indent + '  ').lstrip()}" for item in value)
    return " " + (_decimal(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False))


def _tokenize_first(mix: Mix, where: str) -> str:
    return f"Tokenise each folder of {mix.path} to {mix.tokenized}/{where}, or give --tokenized."


def _megatron(mix: Mix) -> Written:
    prefixes = {name: f"{mix.tokenized_folder(name)}_text_document" for name in mix.files}
    if spaced := [prefix for prefix in prefixes.values() if len(prefix.split()) > 1]:
        raise MixkitError(
            f"{spaced[0]!r}: Megatron-LM splits its data path on white space. "
            "Use a --tokenized folder and domain names without any."
        )
    text = " ".join(f"{_decimal(weight)} {prefixes[name]}" for name, weight in mix.weights.items())
    return Written(text, [_tokenize_first(mix, "FOLDER_text_document.bin and .idx")])


def _levanter(mix: Mix, sources_key: str = "configs") -> Written:
    """Levanter rounds each weight down to a whole number in a block, so give it weights that are whole."""
    total = sum(mix.amounts.values())
    wanted = {name: amount / total for name, amount in mix.amounts.items()}
    for block in _LEVANTER_BLOCKS:
        weights = {name: part / block for name, part in whole_parts(wanted, max(block, len(wanted))).items()}
        off = [name for name in wanted if abs(weights[name] / wanted[name] - 1) > _LEVANTER_ERROR]
        if not off and total_variation(weights, wanted) <= SHARE_TOLERANCE:
            break
    notes = [
        f"{name} gets {weights[name]:.3g}, the nearest that Levanter has to {wanted[name]:.3g}."
        for name in off
    ]
    sources: dict[str, Any] = {}
    for name in mix.files:
        groups = groups_of(mix, name)
        field = groups[0].field
        sources[name] = {"cache_dir": mix.tokenized_folder(name)}
        if (
            not field
            or "." in field
            or any(g.field != field or g.container not in ("jsonl", "parquet") for g in groups)
        ):
            notes.append(
                f"{name} is not rows with one text field, so Levanter needs its finished cache in "
                f"{mix.tokenized_folder(name)}. Or build the arm with --format jsonl."
            )
            continue
        urls = {"train_urls": [url for group in groups for url in group.globs]}
        sources[name] |= urls if sources_key == "configs" else {"source": {"type": "url", **urls}}
        sources[name]["format"] = {"type": "text", "text_key": field}
    data = {sources_key: sources, "train_weights": weights, "mixture_block_size": block}
    return Written(_yaml({"data": data}).lstrip(), notes)


def _nanotron(mix: Mix) -> Written:
    dataset = {
        "dataset_folder": [mix.tokenized_folder(name) for name in mix.weights],
        "dataset_weights": list(mix.weights.values()),
    }
    return Written(_yaml({"dataset": dataset}).lstrip(), [_tokenize_first(mix, "FOLDER/")])


def _olmo_core(mix: Mix) -> Written:
    """It raises where a source falls short, so allow the repeats that a run-sized arm was built for."""
    epochs = (mix.manifest.run_bytes or 0) / mix.manifest.text_bytes
    repeats = max(1.0, math.ceil(100 * epochs / _TOKEN_MARGIN) / 100)
    sources = [
        {
            "source_name": name,
            "target_ratio": weight,
            "paths": [f"{mix.tokenized_folder(name)}/*.npy"],
            "max_repetition_ratio": repeats,
        }
        for name, weight in mix.weights.items()
    ]
    most = int(sum(mix.amounts.values()) * repeats * _TOKEN_MARGIN)
    return Written(
        _yaml({"sources": sources}).lstrip(),
        [
            _tokenize_first(mix, "FOLDER/*.npy"),
            f"Keep requested_tokens under {most:,}, or a source may fall short.",
        ],
    )


def _mosaic(mix: Mix) -> Written:
    streams = {
        name: {"local": mix.tokenized_folder(name), "proportion": w} for name, w in mix.weights.items()
    }
    notes = [f"Convert each folder of {mix.path} to shards in {mix.tokenized}/FOLDER/, or give --tokenized."]
    if mix.unit == "documents":
        notes += [
            "A sample is taken to be one document. For packed tokens, give --tokenizer.",
            *few_documents(mix),
        ]
    return Written(_yaml({"streams": streams}).lstrip(), notes)


class Target(NamedTuple):
    write: Callable[[Mix], Written]
    unit: Unit | None
    """None where it is tokens if a tokenizer is given, and documents if not."""


TARGETS = {
    "folder": Target(export_loaders.folder, "bytes"),
    "datasets": Target(export_loaders.datasets, "documents"),
    "datatrove": Target(export_loaders.datatrove, "bytes"),
    "megatron": Target(_megatron, "tokens"),
    "levanter": Target(_levanter, "tokens"),
    "marin": Target(lambda mix: _levanter(mix, "components"), "tokens"),
    "nanotron": Target(_nanotron, "tokens"),
    "olmo-core": Target(_olmo_core, "tokens"),
    "mosaic": Target(_mosaic, None),
}
