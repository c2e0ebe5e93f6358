"""Write a first `mixkit.toml` from a look at a folder of corpora, on disk or at a URL."""

import json
import os
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from mixkit.arms.outputs import check_output
from mixkit.config import CONFIG_NAME, Domain, Project, Trainer, override
from mixkit.corpus import DomainSummary, LeftOut, Problem, load_tokenizer
from mixkit.corpus.discovery.guess_domains import group_entries, looks_like_dna
from mixkit.corpus.discovery.listing import try_listing
from mixkit.corpus.labels.suggestions import LabelField, label_fields
from mixkit.corpus.remote.guess_domains import group_objects
from mixkit.corpus.remote.view import FOR_LABELS, RemoteView
from mixkit.corpus.sample.sizes import errors, size_files
from mixkit.corpus.summary import summarize
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.runtime import Runtime, using
from mixkit.trainer_names import TrainerName
from mixkit.units import count, format_size, printable
from mixkit.urls import is_url, public

_EVAL_NAMES = re.compile(r"evals?|evaluations?|benchmarks?|tasks", re.IGNORECASE)
_PIN = 0.05
_PROBLEMS_SHOWN = 3

_HEAD = """\
# mixkit's settings. Paths are taken from the folder that holds this file.
version = 1

# A domain's path is a file, a folder, a glob, a URL or a list of them. Its other keys:
#   field = "document.html"   the field that holds the text; found from the data without it
#   include = ["*.txt"]       read only these files
#   exclude = ["drafts/"]     never read these
#   fasta_headers = false     drop the lines that start with ">"
#   split_by = "meta.source"  make a domain NAME.VALUE for each value of this field
#   where = "int_score >= 4"  keep only the rows that pass this SQL expression
#   topics = 24               make a domain for each of so many topics, found in the text
#   text = false              not natural text or code: leave it out of text-only means
[domains]"""
_TASKS = """
# The benchmarks that the mix is for, whose text is kept out of every arm. Without any, the tasks are the
# domains' held-out text.
[tasks]
# humaneval = {}   # gsm8k, humaneval and bfcl are downloaded
# arc = { path = "tasks/arc_challenge", weight = 2 }

# Your run's size, which keeps the mix from needing too many epochs of a small domain. Give one of these.
[search]
# target_bytes = "40GB"
# target_tokens = "10B"   # needs the tokenizer, below"""
_EVALS = """
# Other eval sets. Their text is kept out of every arm.
[evals]
# gsm8k = { path = "tasks/gsm8k_test.jsonl" }"""
_TRAINER = """
# Your trainer. An arm's layout, its sizes and shares, and the gate's checks follow it. Its name is one of:
#   folder                    links to your files; suits only a trainer that shuffles files
#   stream                    mixed shards of text, for `datasets` with streaming=True, or torchtitan
#   nanochat, litgpt          mixed shards of text, as each names them
#   nanogpt, modded-nanogpt, megatron, nanotron, olmo-core      files of tokens, which need the tokenizer
[trainer]
{name}
{tokenizer}   # a tokenizer.json, its folder, or a name on the Hugging Face Hub
# extensions = [".txt", ".jsonl.gz", ".parquet"]
# raw = ["jsonl"]   # it takes these as bytes, without extracting their text
# nested = false    # it reads no Parquet column inside a struct or a list

# An arm is one mix, which `mixkit build-arm` builds as arms/NAME. Without size = "2GB" or
# run_bytes = "25.6MB", it is the largest that repeats no text."""


@dataclass(frozen=True)
class Initialized:
    """The configuration that was written, and what was found on the way."""

    path: Path
    domains: dict[str, DomainSummary]
    dna: tuple[str, ...]
    """The domains that are marked `text = false`."""
    evals: tuple[str, ...]
    """The entries that their names show to be eval sets."""
    skipped: tuple[str, ...]
    """The entries that hold no text, or whose names a TOML file cannot hold."""
    problems: tuple[Problem, ...]
    """What must be fixed before the other commands can run."""
    trainer: TrainerName | None = None
    left_out: tuple[LeftOut, ...] = ()
    """The entries that only go with the data, such as scripts and test splits."""
    label_fields: dict[str, tuple[LabelField, ...]] = field(default_factory=dict)
    """The fields by which each domain could be split."""


def init_project(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str] = CONFIG_NAME,
    *,
    trainer: TrainerName | None = None,
    tokenizer: str | None = None,
    split_by: str | Mapping[str, str] | None = None,
    runtime: Runtime | None = None,
) -> Initialized:
    """Write a commented configuration with the domains in `folder` and example arms. `out` must not exist.

    `folder` may be the URL of a bucket prefix or a Hugging Face data set, of which a small sample is fetched.
    `split_by` is the field with the rows' labels, in every domain or in those that it names.
    """
    path = Path(out)
    if os.path.lexists(path):
        remedy = Message("Move it, or give another ", Setting("out"), ".")
        raise MixkitError("it exists already, and is left as it is.", remedy, path=path)
    profile = Trainer(name=trainer, tokenizer=tokenizer)
    if profile.tokenizer:
        load_tokenizer(profile.tokenizer)
    with using(runtime) as runtime:
        runtime = view = RemoteView(runtime, FOR_LABELS)
        folder = public(folder) if isinstance(folder, str) and is_url(folder) else os.fspath(folder)
        with runtime.reporter.progress("Listing the files", 0):
            entries, left_out = (
                group_objects(folder, view.services.objects) if is_url(folder) else group_entries(folder)
            )
        usable = {
            name: paths for name, paths in entries.items() if "".join((name[:100], *paths)).isprintable()
        }
        evals = {name: paths for name, paths in usable.items() if _EVAL_NAMES.fullmatch(name)}
        asked = {name[:100]: Domain(paths) for name, paths in usable.items() if name not in evals}
        if path.name != CONFIG_NAME:  # no domain reads a file of that name
            check_output(path, Project(domains=asked), runtime.state, evals=chain(*evals.values()))
        listings, problems = try_listing(asked, profile, runtime) if asked else ({}, {})
        sizes = size_files({name: listing.files for name, listing in listings.items()}, runtime)
        offers = label_fields({name: (asked[name], it.files) for name, it in listings.items()}, runtime)
    summaries, faults = {}, {}
    for name, listing in listings.items():
        summary, found = summarize(listing, sizes[name]), problems[name] + errors({name: sizes[name]})
        if summary.text_bytes or any(
            problem.kind not in ("not-text", "access", "overlap") for problem in found
        ):
            summaries[name], faults[name] = summary, found
    if not summaries:
        raise MixkitError(
            "found no text.", "Give the folder that holds one folder or file for each corpus.", path=folder
        )
    dna = tuple(name for name in summaries if looks_like_dna(listings[name].files))
    skipped = tuple(name for name in entries if name[:100] not in summaries and name not in evals)

    splits = _splits(split_by or {}, {name: asked[name] for name in summaries})
    offers |= dict.fromkeys(splits, ())
    lines = [_HEAD]
    for name, summary in summaries.items():
        lines += _described(summary, faults[name], name in dna)
        for offer in offers[name]:
            lines += _comment(f"{offer} For a domain of each, add:")
            files = (
                f"attributes = {json.dumps(_path_from(path.parent, it))}, "
                if (it := offer.attributes)
                else ""
            )
            lines.append(f"#   {files}split_by = {json.dumps(offer.split_by)}")
        more = [f"split_by = {_value(splits[name])}"] if name in splits else []
        lines.append(_entry(name, asked[name].path, path.parent, *more, *["text = false"] * (name in dna)))
    lines += _comment(f"Left out, since no text was found: {', '.join(skipped)}.") if skipped else ()
    for item in left_out:
        lines += _comment(f"Left out: {item.name} ({item.reason}).")
    lines += [_TASKS, _EVALS, *(_entry(name, paths, path.parent) for name, paths in evals.items())]
    lines.append(_trainer(profile, path.parent))
    lines += _arms([name for name in summaries if name not in dna], dna, splits)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as written:
        written.write("\n".join(lines) + "\n")
    to_fix = tuple(chain(*faults.values()))
    return Initialized(path, summaries, dna, tuple(evals), skipped, to_fix, trainer, tuple(left_out), offers)


def _splits(split_by: str | Mapping[str, str], domains: Mapping[str, Domain]) -> dict[str, str | list[str]]:
    """Give the `split_by` of each domain that has one, as the configuration spells it."""
    splits: dict[str, str | list[str]] = {}
    for name, typed in (dict.fromkeys(domains, split_by) if isinstance(split_by, str) else split_by).items():
        if name not in domains:
            raise MixkitError(f"{name!r} is no domain.", suggest(name, domains), setting="split_by")
        first, *more = override(domains[name], split_by=[part.strip() for part in typed.split(",")]).split_by
        splits[name] = [first, *more] if more else first
    return splits


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _comment(text: str) -> list[str]:
    return [
        f"# {line}"
        for line in textwrap.wrap(printable(text), 98, break_long_words=False, break_on_hyphens=False)
    ]


def _path_from(folder: Path, path: str) -> str:
    """Make a path inside the configuration's folder relative, so that the two can move together."""
    if is_url(path):
        return path
    here, path = os.path.abspath(folder), os.path.abspath(path)
    shown = os.path.relpath(path, here) if f"{path}/".startswith(f"{here}/") else path
    return f"./{shown}" if shown.startswith("~") else shown


def _entry(name: str, paths: Sequence[str], folder: Path, *more: str) -> str:
    shown = [_path_from(folder, path) for path in paths]
    keys = ", ".join((f"path = {_value(shown if len(shown) > 1 else shown[0])}", *more))
    return f"{_key(name)} = {{ {keys} }}"


def _trainer(trainer: Trainer, folder: Path) -> str:
    tokenizer = trainer.tokenizer
    if tokenizer and os.path.exists(tokenizer.partition("#")[0]):
        tokenizer = _path_from(folder, tokenizer)
    return _TRAINER.format(
        name=f"name = {_value(trainer.name)}" if trainer.name else '# name = "stream"',
        tokenizer=f"tokenizer = {_value(tokenizer)}"
        if tokenizer
        else '# tokenizer = "openai-community/gpt2"',
    )


def _described(summary: DomainSummary, problems: Sequence[Problem], is_dna: bool) -> Iterator[str]:
    size = ("" if summary.exact else "about ") + format_size(summary.text_bytes)
    fields = f", under {' and '.join(summary.fields)}" if summary.fields else ""
    yield from _comment(f"{size} of {'DNA' if is_dna else 'text'} in {count(summary.files, 'file')}{fields}")
    for remark in (*summary.cautions, *(f"FIX FIRST: {problem}" for problem in problems[:_PROBLEMS_SHOWN])):
        yield from _comment(str(remark))


def _arms(text: Sequence[str], dna: Sequence[str], split: Collection[str]) -> Iterator[str]:
    pins = ", ".join(f"{_key(name)} = {min(_PIN, 4 * _PIN / len(dna)):.3g}" for name in dna)
    pin = [f"pin = {{ {pins} }}   # DNA's price is near zero, so its share is set by hand"] if dna else []
    yield from ("[arms.a-size]   # shares in proportion to size", 'role = "control"', 'price = "size"')
    if text and dna:
        yield f"exclude = {_value(dna)}"
    if text and len(text) + len(dna) + len(split) > 1:
        yield "\n[arms.b-anchored]   # more of what is hard to predict and cannot be memorised"
        yield from ('role = "hypothesis"', 'price = "anchored"', *pin)
    if len(text) > 1 and (whole := [name for name in text if name not in split]):
        favoured = next((name for name in whole if re.search("code|math", name.lower())), whole[0])
        yield "\n[arms.c-boosted]   # the same, with one price doubled"
        yield from ('role = "bet"', 'price = "anchored"', f"boost = {{ {_key(favoured)} = 2 }}", *pin)
