"""Read what a trainer or evaluator wrote: plain JSON, or the results of lm-eval, lighteval or BFCL."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mixkit.search.proxies.interface import RunFailed

_BFCL_NAME = re.compile(r"BFCL_v\d+_(.+)_score\.json")
_BFCL_KEYS = {"accuracy", "correct_count", "total_count"}
_MEANT_AS_A_NUMBER = re.compile(r"(?i)[-+−]?(\.?\d[\d\s,.%]*(e[-+]?\d+)?|nan|inf|infinity)|none|n/a")
_OTHER_NAMES = ("results_*.json", "BFCL_*_score.json")
_HARNESS = re.compile(r"(?i)lm[-_]?eval|harness|lighteval|bfcl")
_HARNESS_METRIC = re.compile(
    r".*,.+|(?:.*/)?(?:acc\w*|exact_match|em|f1|mcc|bleu\w*|rouge\w*|chrf|\w+_(?:strict|loose)_acc)"
)


@dataclass(frozen=True)
class Result:
    """One number in a file of results."""

    task: str
    name: str
    """Within the task, such as `exact_match,strict-match`. Empty where the task is one number."""
    value: float
    higher_is_better: bool | None = None
    """None where the file does not say."""
    is_main: bool = True
    """Whether it stands for its task when no metric is named."""
    is_subtask: bool = False
    """Whether it would count twice beside the other results, as a subtask would beside its group."""
    stderr: float | None = None
    """Over the task's items, where a harness gives it."""

    @property
    def full_name(self) -> str:
        return f"{self.task}/{self.name}" if self.name else self.task


def names_a_harness(word: str) -> bool:
    """Say whether a word of a command names a program whose results give their own directions."""
    return bool(_HARNESS.search(word.rpartition("/")[2]))


def is_harness_metric(name: str) -> bool:
    """Say whether a metric is spelled as lm-evaluation-harness or BFCL spells its own."""
    return bool(_HARNESS_METRIC.fullmatch(name))


def read_results(out: Path) -> list[Result]:
    """Read the results in the file `out` or, failing that, in what a harness wrote beside or under it."""
    files = [out] if out.is_file() else sorted(f for name in _OTHER_NAMES for f in out.parent.rglob(name))
    if not files:
        raise RunFailed("The command wrote no results.", f'Have it write {{"loss": 2.31}} or so to {out}.')
    results: list[Result] = []
    bfcl: list[dict[str, Any]] = []
    for file in files:
        try:
            content = _first_object(file)
            if content.keys() >= _BFCL_KEYS:
                bfcl.append({key: _number(content[key]) for key in _BFCL_KEYS})
                if category := _BFCL_NAME.fullmatch(file.name):
                    results.append(
                        Result(category[1], "accuracy", bfcl[-1]["accuracy"], True, is_subtask=True)
                    )
            elif "results" in content and not content.keys().isdisjoint(("higher_is_better", "n-shot")):
                results += _harness(content)
            elif "results" in content and "config_tasks" in content:
                results += _lighteval(content)
            else:
                results += _plain(content)
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise RunFailed(f"{error}.", "Write one JSON object of numbers, in UTF-8.", path=file) from error
    if bfcl:
        correct, total = (sum(scores[key] for scores in bfcl) for key in ("correct_count", "total_count"))
        results.append(Result("bfcl", "accuracy", correct / total if total else math.nan, True))
    full_names = [result.full_name for result in results]
    if not full_names:
        raise RunFailed("holds no number.", 'Write a JSON object such as {"loss": 2.31}.', path=files[0])
    if len(set(full_names)) < len(full_names):
        twice = max(full_names, key=full_names.count)
        raise RunFailed(f"{twice} is reported twice.", "Report it once.", path=out.parent)
    return results


def _first_object(file: Path) -> dict[str, Any]:
    """Parse the file's JSON object. Only a BFCL file may go on after it, with the items that failed."""
    text = file.read_text(encoding="utf-8-sig").strip()
    content, end = json.JSONDecoder().raw_decode(text)
    if not isinstance(content, dict):
        raise ValueError("not a JSON object")
    if end < len(text) and not content.keys() >= _BFCL_KEYS:
        raise json.JSONDecodeError("more follows the first object", text, end)
    return content


def _number(value: Any) -> float:
    """Convert a number. Null, which many JSON writers make of NaN, and text such as `N/A` become NaN."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _plain(content: dict[str, Any], *keys: str) -> Iterator[Result]:
    """Flatten plain JSON, without booleans and text that is not meant as a number, such as a name."""
    for key, value in content.items():
        path = (*keys, key.strip())
        if isinstance(value, dict):
            yield from _plain(value, *path)
        elif isinstance(value, list):
            yield from _plain({str(index): item for index, item in enumerate(value)}, *path)
        elif _MEANT_AS_A_NUMBER.fullmatch(str(value).strip()):
            yield Result(path[0], "/".join(path[1:]), _number(value))


def _harness(content: dict[str, Any]) -> Iterator[Result]:
    """Read lm-evaluation-harness's results. A task's main one is its bits per byte, or else its first."""
    subtasks = {task for tasks in content.get("group_subtasks", {}).values() for task in tasks}
    for task, reported in content["results"].items():
        directions = content.get("higher_is_better", {}).get(task) or {}
        names = [name for name in reported if "," in name and "_stderr," not in name]
        main = next((name for name in names if name.startswith("bits_per_byte,")), names[0] if names else "")
        metrics = [name.split(",")[0] for name in names]
        # A function that returns `pass@1` and `pass@10` has its direction under its own name, `pass_at_k`.
        unmatched = {direction for metric, direction in directions.items() if metric not in metrics}
        for name, metric in zip(names, metrics, strict=True):
            direction = directions.get(metric, _agreed(unmatched))
            value, stderr = _number(reported[name]), _stderr(reported, name.replace(",", "_stderr,", 1))
            yield Result(task, name, value, direction, name == main, task in subtasks, stderr)


def _lighteval(content: dict[str, Any]) -> Iterator[Result]:
    """Read lighteval's results, whose keys are `suite|task|shots` or `task|shots`, and their means."""
    directions: dict[str, set[bool | None]] = {}
    for config in content["config_tasks"].values():
        for metric in config.get("metrics") or config.get("metric") or ():
            stated = metric.get("higher_is_better")
            names = (
                metric["metric_name"] if isinstance(metric["metric_name"], list) else [metric["metric_name"]]
            )
            for name in names:
                directions.setdefault(name, set()).add(
                    stated.get(name) if isinstance(stated, dict) else stated
                )
    tasks = {key: (key.split("|")[:-1] or [key])[-1] for key in content["results"]}
    groups = {task.removesuffix(":_average") for task in tasks.values() if task.endswith(":_average")}
    for key, reported in content["results"].items():
        task = tasks[key].removesuffix(":_average")
        is_subtask = key == "all" or (task not in groups and task.partition(":")[0] in groups)
        names = [name for name in reported if not name.endswith("_stderr")]
        for name in names:
            direction = _agreed(directions.get(name, set()))
            value, stderr = _number(reported[name]), _stderr(reported, f"{name}_stderr")
            yield Result(task, name, value, direction, name == names[0], is_subtask, stderr)


def _stderr(reported: dict[str, Any], key: str) -> float | None:
    return stderr if 0 <= (stderr := _number(reported.get(key))) < math.inf else None


def _agreed(directions: set[bool | None]) -> bool | None:
    return next(iter(directions)) if len(directions) == 1 else None
