"""The manual's commands run, its configurations load and its links lead somewhere.

Each page runs from top to bottom in a fresh demo folder. `sh` and `python` blocks are run, a block marked
`file=NAME` is written there, and any other `toml` block must be a valid configuration.
"""

import dataclasses
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mixkit
from docs import generate
from mixkit import config
from mixkit.api.demo import lay_out_demo
from mixkit.corpus import read_records

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNERS = {"sh": ("bash", "-euo", "pipefail", "-c"), "python": (sys.executable, "-c")}
STAND_INS = {  # for what needs a network, a GPU or terabytes
    "pip install ": "echo ",
    "openai-community/gpt2": "bytes",
    "--task gsm8k ": "--task science ",
    "--target-tokens 9B": "--target-tokens 2M",
    "cd nanoGPT && python train.py": "echo",
    "s3://my-bucket/SlimPajama/train": "slim.jsonl",
    "45GB": "2MB",
}


def runnable(page):
    return [block for block in BLOCK.findall(page.read_text()) if block[1] or block[0] in (*RUNNERS, "toml")]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "demo"
    lay_out_demo(folder)
    texts = [row["content"] for path in sorted(folder.glob("corpus/python/*")) for row in read_records(path)]
    rows = ({"text": text, "meta": {"redpajama_set_name": "class " in text}} for text in texts)
    (folder / "slim.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if runnable(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_page_runs(page, demo, tmp_path):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    if page.name == "README.md":  # it starts from bare folders
        Path("mixkit.toml").unlink()
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for language, name, code in runnable(page):
        for real, small in STAND_INS.items():
            code = code.replace(real, small)
        if name:
            Path(name).write_text(code)
        elif language == "toml":
            Path("example.toml").write_text(code)
            config.load_project("example.toml")
        else:
            ran = subprocess.run([*RUNNERS[language], code], env=environment, capture_output=True, text=True)
            if "pip install '.[" in ran.stderr:
                pytest.skip(f"the rest of the page needs an extra: {ran.stderr.splitlines()[-1]}")
            assert ran.returncode == 0, f"{code}\n{ran.stdout[-2000:]}\n{ran.stderr[-2000:]}"


def test_links_lead_to_pages_and_headings():
    def headings(page):
        titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    broken = []
    for page in PAGES:
        for path, heading in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())
        ):
            target = page.parent / path if path else page
            if not target.exists() or (heading and heading not in headings(target)):
                broken.append(f"{page.name}: {path}#{heading}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_generated_pages_are_up_to_date():
    stale = [path.name for path, text in generate.pages().items() if path.read_text() != text]
    assert stale == [], "Run `make docs`."


def test_every_key_of_the_configuration_is_described():
    page = (ROOT / "docs/reference/settings.md").read_text()
    tables = [table for table in vars(config).values() if dataclasses.is_dataclass(table)]
    keys = {field.name for table in tables for field in dataclasses.fields(table)}
    assert {key for key in keys if not re.search(rf"`\[*{key}[`.\]]", page)} == set()


def test_every_public_name_loads_and_is_described():
    page = (ROOT / "docs/api.md").read_text()
    assert [name for name in mixkit.__all__ if not getattr(mixkit, name) or f"`{name}" not in page] == []
