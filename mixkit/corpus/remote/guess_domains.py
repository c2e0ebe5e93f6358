"""Guess the domains below a URL, by the rules for a folder."""

import fnmatch
import glob
import os

from mixkit.config import Domain
from mixkit.corpus.discovery.guess_domains import beside_the_data, corpus_name, group_names
from mixkit.corpus.discovery.walking import LeftOut
from mixkit.corpus.files import refuse
from mixkit.corpus.remote.catalog import RemoteWalk
from mixkit.remote.patterns import Lister, fixed_part

_ALL_THE_DATA = ("data", "train", "documents")


def group_objects(url: str, lister: Lister) -> tuple[dict[str, tuple[str, ...]], list[LeftOut]]:
    """Group a prefix's URLs by domain, as `group_entries` does paths. An object or a glob is one domain."""
    walk, top = RemoteWalk(Domain((url,)), lister), fixed_part(url).rstrip("/")
    refuse(walk.problems)
    own_name = corpus_name(top)
    if fixed_part(url) != url or url in walk.objects:
        return {own_name.partition(".")[0] or "corpus": (url,)}, []
    entries = [file.name.partition("/") for file in walk.files]
    names, folders = sorted({name for name, _, _ in entries}), {name for name, slash, _ in entries if slash}
    left_out = beside_the_data(walk.files, folders)
    if {"documents", "attributes"} <= folders:
        left_out.append(LeftOut("attributes/", "attribute files"))
    groups = group_names(names, folders, left_out, own_name)
    if not all(groups.values()):
        return {own_name: (top,)}, []
    if len(groups) == 1 and (only := next(iter(groups))) in _ALL_THE_DATA:
        groups = {own_name: groups[only]}
    everything = sorted({each.removeprefix(f"{top}/").partition("/")[0] for each in walk.objects})
    return {name: _urls(top, own, everything) for name, own in groups.items()}, left_out


def _urls(top: str, names: list[str], everything: list[str]) -> tuple[str, ...]:
    """Give the URLs of these names, as one glob where one matches just them."""
    pattern = glob.escape(os.path.commonprefix(names).rstrip("0123456789")) + "*"  # noqa: RUF071
    is_exact = len(names) > 1 and fnmatch.filter(everything, pattern) == names
    return tuple(f"{top}/{name}" for name in ([pattern] if is_exact else names))
