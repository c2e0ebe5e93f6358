"""Train a proxy on an arm and score it: the counter, a byte transformer, or the user's own commands."""

from mixkit.config import Project
from mixkit.errors import Message, MixkitError, Setting, require
from mixkit.search.proxies.attempt import log_path
from mixkit.search.proxies.interface import Metrics, Proxy, RunFailed, ScoredText
from mixkit.search.proxies.launcher import run_proxy

__all__ = ["Metrics", "Proxy", "RunFailed", "ScoredText", "log_path", "make_proxy", "run_proxy"]


def make_proxy(
    project: Project,
    texts: dict[str, ScoredText],
    unscored: dict[str, ScoredText] | None = None,
    *,
    tasks_optional: bool = False,
) -> Proxy:
    """Make the project's proxy. The built-in ones are scored on `texts`; a trainer reports for itself.

    They measure the `unscored` texts too.
    With `tasks_optional`, a trainer that reports none of the tasks is scored on all that it does report.
    """
    settings, step_bytes = project.search, project.trainer.step_bytes
    if settings.trainer is not None:
        from mixkit.search.proxies.external import ExternalProxy

        return ExternalProxy.parse(settings.trainer, project, tasks_optional)
    for name, task in project.tasks.items():
        if task.command is not None:
            cause = "an evaluator scores your own trainer's model."
            remedy = Message("Give ", Setting("trainer"), ", or remove the command.")
            raise MixkitError(cause, remedy, setting=f"tasks.{name}.command")
    for name, text in texts.items():
        if not text.mask.any():
            raise MixkitError(f"{name}: there is no text to score.", "Leave it out, or give it some.")
    if settings.proxy == "transformer":
        require("torch", "torch")
        from mixkit.search.proxies.transformer import TransformerProxy

        return TransformerProxy(texts, unscored or {}, step_bytes, settings)
    from mixkit.search.proxies.counter import CounterProxy

    return CounterProxy(texts, unscored or {}, step_bytes, project.anchors.order, settings)
