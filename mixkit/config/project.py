"""A project: everything that `mixkit.toml` says."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from mixkit.config.anchors import AnchorSettings
from mixkit.config.arms import Arm, HeldOutSettings
from mixkit.config.corpus import Domain, Trainer
from mixkit.config.evals import EvalSet, Waiver
from mixkit.config.leaks import LeakSettings
from mixkit.config.search import SearchSettings, Task
from mixkit.config.settings import Settings, from_table, rebased
from mixkit.errors import MixkitError
from mixkit.stored import check_version
from mixkit.urls import redacted

CONFIG_NAME = "mixkit.toml"
CONFIG_VERSION = 1
_FOLDER_NAME = re.compile(r"(?!\.)[^/\x00-\x1f\x7f]{1,100}")


@dataclass(frozen=True)
class Project(Settings):
    """All that `mixkit.toml` says."""

    domains: dict[str, Domain] = field(default_factory=dict)
    evals: dict[str, EvalSet] = field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()
    trainer: Trainer = field(default_factory=Trainer)
    anchors: AnchorSettings = field(default_factory=AnchorSettings)
    held_out: HeldOutSettings = field(default_factory=HeldOutSettings)
    arms: dict[str, Arm] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    search: SearchSettings = field(default_factory=SearchSettings)
    seed: int = 0
    """The seed of every random draw."""
    leaks: LeakSettings = field(default_factory=LeakSettings)

    def check(self) -> None:
        for table, names in (("domains", self.domains), ("arms", self.arms)):
            for name in names:
                if not _FOLDER_NAME.fullmatch(name):
                    raise MixkitError(
                        f"{name!r} cannot be a folder's name.",
                        "Use 1 to 100 characters, with no slash, no control character and no leading dot.",
                        setting=table,
                    )


class Unconfigured(Project):
    """The project of a folder that has no `mixkit.toml`, which is not the same as an empty one."""


def project_here() -> Project:
    """Read the `mixkit.toml` of the current folder, if it has one."""
    return load_project() if os.path.lexists(CONFIG_NAME) else Unconfigured()


def load_project(path: str | os.PathLike[str] = CONFIG_NAME) -> Project:
    """Read a `mixkit.toml`. Its paths are taken from the folder that holds it."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
        version = table.pop("version", 1)
        if not isinstance(version, int):
            raise MixkitError(
                f"expected a bare number, as in version = 1, not {version!r}.", setting="version"
            )
        check_version(version, CONFIG_VERSION, path)
        project: Project = rebased(from_table(Project, table), os.path.dirname(os.path.abspath(path)))
    except OSError as error:
        raise MixkitError(
            f"{error.strerror}.", "`mixkit init DIR` writes a configuration.", path=path
        ) from error
    except UnicodeDecodeError as error:
        raise MixkitError(f"not UTF-8 ({error}).", "Save it as UTF-8.", path=path) from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        number = re.search(r"at line (\d+)", str(error))
        line = " in {!r}".format(redacted(text.split("\n")[int(number[1]) - 1])[:120]) if number else ""
        raise MixkitError(
            f"not valid TOML: {error}{line}.",
            'Text and sizes go in straight quotes, as in size = "2MB".',
            path=path,
        ) from error
    except MixkitError as error:
        raise MixkitError(error.cause, error.remedy, path=path, setting=error.setting) from None
    return project
