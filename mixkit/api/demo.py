"""A small project of real text, taken from Python and from the libraries that mixkit depends on."""

import ast
import gzip
import json
import os
import sysconfig
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mixkit.config import CONFIG_NAME
from mixkit.errors import MixkitError

_MARKER = ".mixkit-demo"
_DOMAIN_BYTES = 2_500_000
_TASK_ITEMS = 150
_CONFIG = """\
# Edit this file, then run the steps again from this folder:
#   mixkit estimate && mixkit build-arm && mixkit search --out second.jsonl && mixkit report
version = 1

[domains]  # a file, a folder, a glob or a list of them
python = { path = "corpus/python" }    # the standard library, as .jsonl.gz
cpp = { path = "corpus/cpp" }          # Arrow's headers, as plain files
science = { path = "corpus/science" }  # SciPy's documentation, inside a Parquet struct
unicode = { path = "corpus/unicode.txt", text = false }  # a table: left out of text-only means

[tasks]  # what the mix is for; no arm may hold it
functions = { path = "tasks/functions.jsonl", weight = 2 }  # one item is planted in corpus/python
science = {}  # a domain's name: its held-out text
cpp = {}

[anchors]
window = "250kB"  # the default, 2MB, needs larger corpora

[arms.control]
price = "size"
role = "control"

[arms.anchored]
price = "anchored"
role = "hypothesis"
pin = { unicode = 0.05 }

[arms.heavy]
price = "anchored"
role = "bet"
boost = { python = 2 }
pin = { unicode = 0.05 }

[search]
proxy_runs = 10
proxy_steps = 200
target_bytes = "10MB"  # what the real run will read,
max_epochs = 4         # and how often it may read a domain
"""


def lay_out_demo(folder: str | os.PathLike[str]) -> bool:
    """Write the demo's corpora, task and configuration. False if they were there already."""
    folder = Path(folder)
    if (folder / _MARKER).exists():
        return False
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise MixkitError(f"{folder} holds other files.", "Name a new folder: mixkit demo DIR")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.resolve().parent, prefix=".mixkit-") as scratch:
        _write(Path(scratch))
        for entry in Path(scratch).iterdir():
            entry.rename(folder / entry.name)
    (folder / _MARKER).touch()
    return True


def _write(root: Path) -> None:
    python, cpp, science, tasks = folders = [
        root / name for name in ("corpus/python", "corpus/cpp", "corpus/science", "tasks")
    ]
    for folder in folders:
        folder.mkdir(parents=True)

    items = list(_functions(_sources(_package("rich"), "*.py")))[:_TASK_ITEMS]
    (tasks / "functions.jsonl").write_bytes(_json_lines(items))

    modules = _enough(_sources(Path(sysconfig.get_path("stdlib")), "*.py"))
    planted = max(items, key=lambda item: len(item["answer"]))
    modules.append(f"# Found on a forum\n{planted['prompt']}{planted['answer']}")
    for shard in range(6):
        rows = _json_lines({"content": module} for module in modules[shard::6])
        (python / f"part-{shard}.jsonl.gz").write_bytes(gzip.compress(rows, 1, mtime=0))

    for number, header in enumerate(_enough(_sources(Path(pa.get_include()), "**/*.h"))):
        (cpp / f"header-{number:03}.txt").write_text(header, encoding="utf-8")

    pages = _enough(_docstrings(_sources(_package("scipy"), "*/_*.py")))
    passages = [{"id": f"scipy-{number}", "document": {"text": page}} for number, page in enumerate(pages)]
    pq.write_table(pa.Table.from_pylist(passages), science / "pages.parquet", row_group_size=100)

    names = ((point, unicodedata.name(chr(point), "")) for point in range(0x20000))
    table = "".join(
        f"{point:05X};{name}\n" for point, name in names if name and name[:4] not in ("CJK ", "HANG")
    )
    (root / "corpus/unicode.txt").write_text(table, encoding="utf-8")
    (root / CONFIG_NAME).write_text(_CONFIG, encoding="utf-8")


def _package(name: str) -> Path:
    spec = find_spec(name)
    assert spec
    return Path(str(spec.origin)).parent


def _sources(folder: Path, pattern: str) -> Iterator[str]:
    return (path.read_text(encoding="utf-8", errors="replace") for path in sorted(folder.glob(pattern)))


def _enough(texts: Iterable[str]) -> list[str]:
    taken, size = [], 0
    for text in filter(None, texts):
        taken.append(text)
        if (size := size + len(text)) > _DOMAIN_BYTES:
            break
    return taken


def _documented(source: str) -> Iterator[ast.FunctionDef]:
    for top in ast.parse(source).body:
        for node in top.body if isinstance(top, ast.ClassDef) else [top]:
            if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
                yield node


def _docstrings(sources: Iterable[str]) -> Iterator[str]:
    return (str(ast.get_docstring(function)) for source in sources for function in _documented(source))


def _functions(sources: Iterable[str]) -> Iterator[dict[str, str]]:
    """A signature with its docstring as the prompt, and the body as the answer."""
    for source in sources:
        lines = [f"{line}\n" for line in source.split("\n")]
        for function in _documented(source):
            split = function.body[0].end_lineno or 0
            answer = "".join(lines[split : function.end_lineno])
            if 200 < len(answer) < 1500:
                yield {"prompt": "".join(lines[function.lineno - 1 : split]), "answer": answer}


def _json_lines(rows: Iterable[dict[str, str]]) -> bytes:
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()
