"""Fill the page's template. Every value is escaped on the way in; only the charts are markup."""

import os
from collections.abc import Sequence
from pathlib import Path

import jinja2

from mixkit.anchors.cautions import USES
from mixkit.api.overview import Overview, gather_overview
from mixkit.arms import check_output
from mixkit.config import Project
from mixkit.errors import Message, MixkitError, Setting
from mixkit.gate import load_requests
from mixkit.report import anchor_charts, drawing, leaks, rankings, search_charts, stream_chart, tradeoff_chart
from mixkit.runtime import Runtime, using
from mixkit.search.recommendation import mix_name
from mixkit.stored import write_text
from mixkit.units import count, format_size, listed, printable

PAGE_NAME = "mixkit-report.html"
_OPENING = "<!doctype html>\n<!-- mixkit report -->\n"


def write_report(
    project: Project,
    out: str | os.PathLike[str] = PAGE_NAME,
    *,
    arms: Sequence[str | os.PathLike[str]] = (),
    search: str | os.PathLike[str] | None = None,
    estimate: str | os.PathLike[str] | None = None,
    tradeoff: str | os.PathLike[str] | None = None,
    runtime: Runtime | None = None,
) -> Path:
    """Write one HTML page about a search, an estimate, a trade-off, the arms, the overlap and the anchors.

    `arms` defaults to every arm built or verified from this folder, and the files to those here.
    """
    path, elsewhere = Path(out), Message("Give another ", Setting("out"), ".")
    if os.path.lexists(path) and not _is_report(path):
        raise MixkitError("exists, and is not a page that mixkit wrote.", elsewhere, path=path)
    with using(runtime) as runtime:
        check_output(
            path, project, runtime.state, arms=[*arms, *(each.arm for each in load_requests(runtime.state))]
        )
        overview = gather_overview(project, arms, search, estimate, tradeoff, runtime)
    if not any(vars(overview).values()):
        raise MixkitError(
            "There is nothing to report in this folder yet.",
            "Run `mixkit estimate`, `mixkit build-arm` or `mixkit search` first.",
        )
    write_text(path, render(overview))
    return path


def render(overview: Overview) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mixkit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value, keep_lines=True) if type(value) in (str, Message) else value,
    )
    templates.filters |= {
        "size": format_size,
        "counted": count,
        "listed": listed,
        "percent": drawing.percent,
        "label": drawing.label,
        "mix_name": mix_name,
        "largest_first": drawing.largest_first,
        "largest_parts": rankings.largest_parts,
    }
    modules = anchor_charts, leaks, rankings, search_charts, stream_chart, tradeoff_chart
    templates.globals |= {module.__name__.rpartition(".")[2]: module for module in modules}
    templates.globals |= {"uses": USES}
    with drawing.styled():
        return _OPENING + templates.get_template("page.html").render(vars(overview))


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as page:
        return page.read(len(_OPENING)) in (_OPENING.encode(), b"")
