"""Anchors are saved with their protocol, reused, and measured again when something changes."""

import os

from mixkit.anchors import AnchorProtocol, load_saved, measure
from mixkit.api.anchors import measure_anchors
from mixkit.config import Project
from mixkit.corpus import list_domains

SMALL = ("--window", "20kB")


def test_anchors_are_saved_with_their_protocol(write, texts, runtime):
    settings = {"window": "20kB", "windows": 3, "counter": "backoff", "order": 4}
    project = Project(domains={"a": write("a.txt", texts.words(100_000))}, anchors=settings, seed=7)
    assert load_saved(runtime.state) is None
    measured = measure_anchors(project, sweep=["5kB"], runtime=runtime)
    assert load_saved(runtime.state) == measured
    assert measured.protocol == AnchorProtocol("backoff", 4, 20_000, 3, False, 7)


def test_only_a_domain_whose_files_changed_is_measured_again(anchors, write, texts):
    paths = {name: write(f"{name}.txt", texts.words(100_000)) for name in ("kept", "edited")}
    first, second = anchors(*SMALL, **paths), anchors(*SMALL, **paths)
    assert "Reusing" not in first["notes"]
    assert "anchors of kept, edited:" in second["notes"]
    assert second["domains"] == first["domains"]

    before = paths["edited"].stat()
    write("edited.txt", texts.words(100_000, vocabulary=20))
    os.utime(paths["edited"], ns=(before.st_atime_ns, before.st_mtime_ns))
    third = anchors(*SMALL, **paths)
    assert "anchors of kept:" in third["notes"]
    assert third["domains"]["edited"]["bpb"] < first["domains"]["edited"]["bpb"] / 2


def test_another_protocol_reuses_nothing(anchors, write, texts):
    path = write("a.txt", texts.words(200_000))
    flags = ["--seed=0", "--seed=1", "--order=4", "--counter=backoff", "--windows=3", "--front"]
    assert len({anchors(*SMALL, flag, a=path)["domains"]["a"]["bpb"] for flag in flags}) == len(flags)


def test_pricing_some_domains_keeps_the_record_of_all_until_one_changes(write, texts, runtime):
    paths = {name: write(f"{name}.txt", texts.words(100_000)) for name in "ab"}
    project = Project(domains=paths, anchors={"window": "20kB"})

    def price_a():
        listings = list_domains({"a": project.domains["a"]}, project.trainer, runtime)
        return measure(listings, project.anchors, project.seed, runtime)

    both = measure_anchors(project, runtime=runtime)
    assert price_a().domains["a"].price == both.domains["a"].price
    assert load_saved(runtime.state) == both
    write("a.txt", texts.words(100_000))
    assert price_a() == load_saved(runtime.state) != both
    write(".mixkit/anchors.json", b"{damaged")
    assert price_a() == load_saved(runtime.state)
