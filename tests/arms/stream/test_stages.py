"""Later stages: unused text first, and epochs over all the stages, in any pair of layouts."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import mixkit


def lines(arm):
    texts = []
    for path in (path for path in Path(arm).rglob("*") if path.is_file()):
        if path.suffix == ".parquet":
            texts += pq.read_table(path)["text"].to_pylist()
        elif path.suffix == ".gz":
            texts += [json.loads(row)["text"] for row in gzip.decompress(path.read_bytes()).splitlines()]
        else:
            texts.append(path.read_text())
    return Counter(
        line for text in texts for line in text.split("\n") if line.endswith("é") and line[0] == "<"
    )


@pytest.mark.parametrize("second", ["folder", "stream"])
@pytest.mark.parametrize("first", ["folder", "stream"])
def test_stages_share_nothing_until_the_text_is_used_up(first, second, corpus):
    corpus.build(first, "one", size="300kB")
    corpus.build(second, "two", size="250kB", after="one")
    assert lines("one").keys().isdisjoint(lines("two"))
    with pytest.raises(mixkit.MixkitError, match="earlier stages have read"):
        corpus.build(second, "three", size="300kB", after="two")
    built = corpus.build(first, "three", size="300kB", after="two", max_epochs=2)
    together = lines("one") + lines("two") + lines("three")
    times = {
        name: {n for line, n in together.items() if line.startswith(f"<{name}")} for name in corpus.shares
    }
    assert times == {"web": {1, 2}, "books": {1}, "code": {1}}
    web = built.manifest.domains["web"]
    assert web.epochs == pytest.approx(0.6 * 850_000 / web.available_bytes, rel=0.02)
    assert sum(len(line) + 2 for line in together if line.startswith("<web")) > 0.98 * web.available_bytes


@pytest.mark.parametrize("trainer", ["folder", "stream"])
def test_without_a_size_a_stage_takes_what_is_left(trainer, corpus):
    corpus.build(trainer, "one", size="300kB")
    built = corpus.build(trainer, "two", after="one")
    assert (built.manifest.limited_by, built.manifest.domains["web"].epochs) == (
        "web",
        pytest.approx(1, abs=0.03),
    )


def test_a_run_sized_stage_takes_unused_text_first(corpus):
    corpus.build("folder", "one", size="500kB")
    corpus.build("folder", "two", run_bytes="400kB", after="one", max_epochs=2)
    assert max((lines("one") + lines("two")).values()) == 2


@pytest.mark.parametrize("trainer", ["folder", "stream"])
def test_the_gate_fails_a_stage_whose_earlier_one_has_changed(trainer, corpus):
    def findings():
        return [
            finding.message
            for finding in mixkit.verify_mixture("two").errors
            if finding.check == "stage-overlap"
        ]

    corpus.build(trainer, "one", size="250kB")
    corpus.build(trainer, "two", size="250kB", after="one")
    corpus.build(out="one", project=corpus.project(trainer, seed=5), size="250kB")
    assert "is in an earlier stage too" in findings()[0]
    corpus.build(trainer, "one", size="550kB")
    assert any("epochs of web" in message for message in findings())
    Path("one.manifest.json").unlink()
    assert "an earlier stage" in findings()[0]


def test_a_stage_never_replaces_its_earlier_one(corpus):
    corpus.build(out="one", size="200kB")
    with pytest.raises(mixkit.MixkitError, match="earlier stage"):
        corpus.build(out="one", size="100kB", after="one")
    assert mixkit.verify_mixture("one").ok


def test_configured_stages_are_built_in_order_and_move_with_their_project(corpus, cli, tmp_path_factory):
    Path("mixkit.toml").write_text(
        '[domains]\nweb = "web"\ncode = "code"\n[trainer]\nname = "nanochat"\n'
        '[arms.pretrain]\nprice = "uniform"\nsize = "400kB"\n'
        '[arms.anneal]\nprice = "uniform"\nsize = "200kB"\nafter = "pretrain"\n'
    )
    assert cli("build-arm").exit_code == 0
    assert cli("verify", "anneal").exit_code == 0
    moved = Path.cwd().rename(tmp_path_factory.mktemp("elsewhere") / "project")
    assert mixkit.verify_mixture(moved / "arms/anneal").checks["stage-overlap"] == 4


def test_a_stage_with_a_size_keeps_the_limit_on_epochs_of_the_stage_before(corpus):
    corpus.build(out="one", size="900kB", max_epochs=2)
    assert 1.5 < corpus.build(out="two", size="200kB", after="one").manifest.domains["web"].epochs <= 2
    with pytest.raises(mixkit.MixkitError, match="is too small"):
        corpus.build(out="two", size="200kB", after="one", max_epochs=1)
    with pytest.raises(mixkit.MixkitError, match="is too small"):
        corpus.build(out="three", size="400kB", after="two")


def test_a_stage_says_when_its_validation_set_has_other_domains(corpus):
    corpus.build("nanochat", "one", size="200kB")
    for shares, differs in ((corpus.shares, False), ({"web": 0.5, "code": 0.5}, True)):
        notes = corpus.build("nanochat", "two", size="100kB", after="one", shares=shares).manifest.notes
        assert any("cannot be compared" in note for note in notes) == differs
