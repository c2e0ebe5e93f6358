"""Catch files that are not laid out as the named trainer reads them."""

from mixkit.arms.layouts import LAYOUTS
from mixkit.corpus.formats.token_layouts import token_format_of
from mixkit.errors import Message, Setting
from mixkit.gate.check import Assertions, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP, folder_of

_BY_DOMAIN = "This is a folder for each domain. {} would read one domain after another, or find no file."
_TOKENS = {
    "bare": "tokens with no header or index",
    "numpy": "tokens after a NumPy header",
    "llm.c": "tokens after llm.c's header",
    "megatron": "tokens with an .idx file",
    "datatrove": "tokens with a .ds.metadata file",
}


@check("wrong-layout")
def wrong_layout(evidence: Evidence) -> Assertions:
    """The trainer finds its files, reads the domains mixed, and trains on no validation file."""
    name, manifest = evidence.trainer_name, evidence.manifest
    if name == "folder" and not (manifest and manifest.stream):
        return
    cause = _unlike_build(evidence) if manifest else _unlike_layout(evidence)
    fix = Message("Build the arm with ", Setting("trainer.name", name), ".")
    yield wrong_layout.finding(TOP, cause, fix) if cause else None


def _unlike_build(evidence: Evidence) -> str | None:
    assert evidence.manifest
    name, built = evidence.trainer_name, evidence.manifest.trainer.name or "folder"
    if name == built or (name, built) == ("folder", "stream"):  # every shard has the shares
        return None
    if built == "folder":
        return _BY_DOMAIN.format(name)
    return f"This was built for {built}. {name} reads other files, or takes another one for validation."


def _unlike_layout(evidence: Evidence) -> str | None:
    name = evidence.trainer_name
    layout = LAYOUTS[name]
    training, _ = layout.split(evidence.stamps)
    if len({folder_of(file) for file in evidence.stamps} - {TOP, "train", "val"}) > 1:
        return _BY_DOMAIN.format(name)
    if not training:
        return f"{name} would find no file to train on, such as {layout.training.format(1)}."
    for file in training if layout.token_format else ():
        if (found := _token_format(evidence.tree.path(file))) not in (layout.token_format, None):
            return f"{file} holds {_TOKENS[found]}, but {name} reads {_TOKENS[layout.token_format or '']}."
    return None


def _token_format(path: str) -> str | None:
    try:
        return token_format_of(path)
    except OSError:  # `unreadable-file` reports it
        return None
