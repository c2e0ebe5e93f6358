"""Hand an arm to Levanter, or to Marin's version of it, as the YAML for `data`."""

from functools import partial
from typing import Any

from mixkit.arms import SHARE_TOLERANCE, total_variation
from mixkit.errors import Message, Setting
from mixkit.trainers.base import CountedArm, Snippet, TrainerKind, apportion
from mixkit.trainers.file_groups import file_groups
from mixkit.trainers.yaml_text import to_yaml

_BLOCK_SIZES = (2048, 4096, 8192, 16384, 32768)  # its default, up to the last power of two that it takes
_RELATIVE_ERROR = 0.05


def _export(arm: CountedArm, marin: bool = False) -> Snippet:
    """Give weights that are whole counts in a mixture block, since Levanter rounds each count down."""
    wanted = {name: amount / sum(arm.amounts.values()) for name, amount in arm.amounts.items()}
    for size in _BLOCK_SIZES:
        weights = {name: whole / size for name, whole in apportion(wanted, max(size, len(wanted))).items()}
        off = [name for name in wanted if abs(weights[name] / wanted[name] - 1) > _RELATIVE_ERROR]
        if not off and total_variation(weights, wanted) <= SHARE_TOLERANCE:
            break
    notes = [
        f"{name} gets {weights[name]:.3g}, the nearest that Levanter has to {wanted[name]:.3g}."
        for name in off
    ]
    sources: dict[str, Any] = {}
    for name in wanted:
        groups, cache = file_groups(arm.verified, name), arm.tokenized_folder(name)
        field, sources[name] = groups[0].field, {"cache_dir": cache}
        if (
            field
            and "." not in field
            and all(each.field == field and each.format.datatrove_reader for each in groups)
        ):
            urls = {"train_urls": [url for group in groups for url in group.globs]}
            sources[name] |= {"source": {"type": "url", **urls}} if marin else urls
            sources[name]["format"] = {"type": "text", "text_key": field}
        else:
            cause = (
                f"{name} is not rows with one text field, so Levanter needs its finished cache in {cache}."
            )
            notes.append(Message(cause, " Or build the arm with ", Setting("format", "jsonl"), "."))
    data = {
        "components" if marin else "configs": sources,
        "train_weights": weights,
        "mixture_block_size": size,
    }
    return Snippet(to_yaml({"data": data}), notes)


TRAINER = TrainerKind("tokens", _export)
MARIN = TrainerKind("tokens", partial(_export, marin=True))
