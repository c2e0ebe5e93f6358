"""Options that several commands share, and the project and runtime that they describe.

Command modules import only click, the errors and this module at the top, which keeps `--help` instant.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click

from mixkit.errors import BadTokenizer, GateFailed, Message
from mixkit.trainer_names import TrainerName
from mixkit.urls import redacted

if TYPE_CHECKING:
    from mixkit.config import Project

F = TypeVar("F", bound=Callable[..., Any])

_CONFIGURED = "mixkit.configured"
DOMAIN_FLAGS = {
    "field": ("FIELDS", "A domain's text fields, comma-separated.  [default: detected]"),
    "split_by": (
        "FIELD",
        "Make a domain NAME.VALUE of each value of a field. a,b crosses two fields, score:2:3 cuts at "
        "edges and score:q4 at quartiles.",
    ),
    "where": ("SQL", "Keep only the rows that pass, as in 'edu=int_score >= 4'."),
    "topics": ("COUNT", "Cluster a domain into this many topics, each a domain."),
    "attributes": ("PATHS", "Folders or globs of files with more fields for each shard, comma-separated."),
}
"""The keys of a domain that have a flag, each with the name of its value and its help."""
ABOUT_TOKENIZER = "Your tokenizer: a tokenizer.json, its folder, a Hugging Face name, or `bytes`."
_BOUNDS = {"floor": "smallest", "cap": "largest", "pin": "exact"}


def _pairs(ctx: click.Context, option: click.Parameter, typed: Iterable[str]) -> dict[str, str | None]:
    pairs: dict[str, str | None] = {}
    for pair in typed:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not name or "://" in name or (not value and (equals or "[=" not in str(option.metavar))):
            raise click.BadParameter(f"{redacted(pair)!r} is not of the form {option.metavar}.")
        if name in pairs:
            raise click.BadParameter(f"{name!r} is given twice. Give each name once.")
        pairs[name] = value or None
    return pairs


def pairs_option(*names: str, metavar: str, help: str) -> Callable[[F], F]:
    """A repeatable `NAME=VALUE` option, which arrives as a dict. Under `NAME[=VALUE]` a value may be None."""
    return click.option(*names, multiple=True, metavar=metavar, callback=_pairs, help=help)


def corpus_option(command: F) -> F:
    """`--corpus`, and the flags that say how each domain is read."""
    for key, (value, about) in reversed(DOMAIN_FLAGS.items()):
        command = pairs_option(f"--{key.replace('_', '-')}", metavar=f"NAME={value}", help=about)(command)
    about = "A domain: a file, folder, glob or URL. Replaces the configured domains."
    return pairs_option("--corpus", metavar="NAME=PATH", help=about)(command)


def trainer_options(command: F) -> F:
    """`--for` and `--tokenizer`, which `with_project` folds into the project's trainer."""
    names = get_args(TrainerName)
    about = f"Your trainer: {', '.join(names)}.  [default: folder]"
    choice = click.Choice(names, case_sensitive=False)
    trainer = click.option("--for", "trainer_name", type=choice, metavar="TRAINER", help=about)
    return trainer(
        click.option("--tokenizer", "tokenizer_name", metavar="NAME", help=ABOUT_TOKENIZER)(command)
    )


def reworded_options(command: F) -> F:
    """`--reworded`, `--no-reworded` and `--reworded-model`. Each arrives as None unless it is given."""
    about = "Also look for reworded eval items.  [default: on]"
    switch = click.option("--reworded/--no-reworded", default=None, help=about)
    about = "An ONNX embedding model for looser rewordings: a folder or a Hugging Face name."
    return switch(click.option("--reworded-model", metavar="NAME", help=about)(command))


def bounds_options(command: F) -> F:
    """`--floor`, `--cap` and `--pin` on a search's shares, and `--default-floor`."""
    about = "The fraction of its uniform share that a domain without --floor keeps.  [default: 0.1]"
    command = click.option("--default-floor", metavar="FRACTION", help=about)(command)
    for bound, which in reversed(_BOUNDS.items()):
        command = pairs_option(f"--{bound}", metavar="NAME=SHARE", help=f"A domain's {which} share.")(command)
    return command


def take_bounds(project: Project, flags: dict[str, Any]) -> dict[str, Any]:
    """Take those flags out of `flags`, each added to the bounds that `[search]` has."""
    bounds = {bound: getattr(project.search, bound) | flags.pop(bound) for bound in _BOUNDS}
    return bounds | {"default_floor": flags.pop("default_floor")}


def out_option(default: str, about: str = "The file to write.") -> Callable[[F], F]:
    return click.option(
        "--out", type=click.Path(), metavar="FILE", default=default, show_default=True, help=about
    )


surrogate_option: Callable[[Any], Any] = click.option(
    "--surrogate", metavar="transfer|quadratic", help="The regression from mix to loss.  [default: transfer]"
)
eval_option: Callable[[Any], Any] = click.option(
    "--eval",
    "evals",
    multiple=True,
    type=click.Path(),
    help="Another eval set to keep out of arms.",
)
store_option = click.option(
    "--store",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Where remote files are kept.  [default: $MIXKIT_STORE, or .mixkit/store]",
)
seed_option: Callable[[Any], Any] = click.option("--seed", type=int, help="The random seed.  [default: 0]")
json_option: Callable[[Any], Any] = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object."
)


def with_project(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--config`, fold the flags for the corpus, the seed and the trainer into it, and pass `project`."""

    @click.option(
        "--config", type=click.Path(dir_okay=False), help="The configuration.  [default: ./mixkit.toml]"
    )
    @functools.wraps(command)
    def run(config: str | None, **options: Any) -> None:
        project = _project(config, options.pop("corpus", {}), options.pop("seed", None))
        project = _with_trainer(
            project, options.pop("trainer_name", None), options.pop("tokenizer_name", None)
        )
        try:
            for key in DOMAIN_FLAGS:
                project = _with_key(project, key, options.pop(key, {}))
            command(project=project, **options)
        except GateFailed as error:
            from mixkit.cli.verdicts import remedy_for

            error.remedy = Message(error.remedy, remedy_for(error))
            raise
        except BadTokenizer as error:
            _blame_configuration(error, config)
            raise

    return run


def _blame_configuration(error: BadTokenizer, config: str | None) -> None:
    """Name the file and the key in place of the flag, if the configuration gave this tokenizer."""
    from mixkit.config import CONFIG_NAME

    project = configured()
    given = {f"domains.{name}": domain.tokenizer for name, domain in project.domains.items()}
    for table, name in {"trainer": project.trainer.tokenizer, **given}.items():
        if name == error.name:
            error.path, error.setting = config or CONFIG_NAME, f"{table}.tokenizer"
            return


def _project(config: str | None, corpus: dict[str, str], seed: int | None) -> Project:
    from mixkit.config import load_project, override, project_here

    project = click.get_current_context().meta[_CONFIGURED] = (
        load_project(config) if config else project_here()
    )
    return override(project, domains=corpus, seed=seed)


def _with_trainer(project: Project, name: str | None, tokenizer: str | None) -> Project:
    from mixkit.config import override

    return override(project, trainer=override(project.trainer, name=name, tokenizer=tokenizer))


def configured() -> Project:
    """The running command's project as its configuration has it, without the flags."""
    project: Project = click.get_current_context().meta[_CONFIGURED]
    return project


def _with_key(project: Project, key: str, values: dict[str, str]) -> Project:
    from mixkit.config import override
    from mixkit.errors import MixkitError, suggest

    domains = dict(project.domains)
    for name, typed in values.items():
        if name not in domains:
            remedy = f"{suggest(name, domains)} The form is NAME={DOMAIN_FLAGS[key][0]}."
            raise MixkitError(f"{name!r} is no domain.", remedy, setting=key)
        value = typed if key in ("where", "topics") else [part.strip() for part in typed.split(",")]
        domains[name] = override(domains[name], **{key: value})
    return override(project, domains=domains)


def with_runtime(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--jobs`, `--cluster` and `--store`, and pass a `runtime` that draws progress."""

    @click.option(
        "--jobs", "-j", type=click.IntRange(1, 4096), metavar="N", help="Cores to use.  [default: all]"
    )
    @click.option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
    @store_option
    @functools.wraps(command)
    def run(jobs: int | None, cluster: str | None, store: str | None, **options: Any) -> None:
        from mixkit.cli.progress import STATUS
        from mixkit.cli.terminal import TerminalReporter
        from mixkit.runtime import Runtime

        with (
            STATUS.shown(),
            Runtime(jobs=jobs, cluster=cluster, reporter=TerminalReporter(), store=store) as runtime,
        ):
            command(runtime=runtime, **options)

    return run
