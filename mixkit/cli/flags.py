"""Spell the settings that a message mentions as the flags that set them."""

import re
import shlex
from collections.abc import Mapping

import click

from mixkit.errors import Message, Setting

_PARAMETERS = {"domains": "corpus", "trainer.name": "trainer_name"}
"""The settings whose option is not named after them."""


_LOG_COMMAND = re.compile(r"(##(?:vso)?)\[|^(\s*):(?=:)", re.MULTILINE)


def inert(text: str, bracket: str = r"\x5b") -> str:
    """Spell out what a CI runner would take for a command in its log: `##[` anywhere, or a leading `::`."""
    return _LOG_COMMAND.sub(lambda found: found[1] + bracket if found[1] else rf"{found[2]}\x3a", text)


def spelled(text: str, command: click.Command | None = None) -> str:
    """`text` with flags for its settings: those of `command`, by default the running one, or of another."""
    ctx = click.get_current_context(silent=True)
    if not isinstance(text, Message) or ctx is None:
        return str(text)
    program = ctx.find_root().command
    commands = [command or ctx.command, *getattr(program, "commands", {}).values()]
    options = [option for each in commands for option in each.params if isinstance(option, click.Option)]
    return text.spelled(lambda setting: _flag(setting, options))


def _flag(setting: Setting, options: list[click.Option]) -> str:
    """The flag with its value, ready to paste. A setting without a flag keeps its name."""
    name, value = _PARAMETERS.get(setting.name, setting.name), setting.value
    matching = (each for each in options if name == each.name or f"--{name.replace('_', '-')}" in each.opts)
    if (option := next(matching, None)) is None:
        return str(setting)
    flag = option.opts[0]
    if value is None or isinstance(value, bool):
        return option.secondary_opts[0] if value is False and option.secondary_opts else flag
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    values = value if isinstance(value, list | tuple) else [value]
    return " ".join(f"{flag} {shlex.quote(str(each))}" for each in values)
