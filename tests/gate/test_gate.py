"""`verify_mixture`: what it skips, trusts, waives and remembers."""

import json
import os
import pickle
import random
import shutil
from pathlib import Path

import pytest

from fault_injections.documents import page, prose, write_rows
from fault_injections.edit import Edit
from fault_injections.faults import content, entries, leaks
from fault_injections.harmless import time_passes
from mixkit.config import Project, Waiver
from mixkit.errors import GateFailed, MixkitError
from mixkit.gate import VerifyRequest, load_requests, verify_mixture
from mixkit.runtime import Reporter, Runtime

NEED_MANIFEST = {
    "changed-trainer", "held-out-text", "missing-file", "extra-file", "changed-size", "changed-text",
    "wrong-total", "wrong-share", "bad-manifest", "changed-settings", "changed-tokenizer", "wrong-index",
    "repeated-document",
    "stage-overlap",
}  # fmt: skip


def found(result):
    return {(finding.check, finding.path) for finding in result.findings}


def tree(*names):
    """A tree that mixkit did not build, with a different page in each file."""
    for name in names:
        Path("tree", name).parent.mkdir(parents=True, exist_ok=True)
        write_rows(Path("tree", name), [page(random.Random(name))])
    return "tree"


def test_a_built_arm_passes_every_check_from_its_manifest_alone(scene):
    result = verify_mixture(scene.arm)
    assert (result.ok, result.findings, result.skipped, result.leaked_ids) == (True, (), (), ())
    assert result.text_bytes == scene.manifest.text_bytes
    assert result.checks["eval-leak"] == result.files == len(list(scene.manifest.files))
    assert result.eval_items == len(scene.items)


def test_only_a_full_pass_of_a_built_arm_is_verified(scene):
    verified = pickle.loads(pickle.dumps(verify_mixture(scene.arm).verified()))
    assert sum(verified.text_bytes[file.path] for of in verified.domains.values() for file in of) == (
        scene.manifest.text_bytes
    )
    with pytest.raises(MixkitError, match="content was not read"):
        verify_mixture(scene.arm, structure_only=True).verified()
    with pytest.raises(MixkitError, match="no manifest"):
        verify_mixture(tree("a.txt")).verified()
    entries.dangling_link.inject(Edit(scene, 0))
    with pytest.raises(GateFailed, match="broken-link"):
        verify_mixture(scene.arm).verified()


def test_unreadable_data_is_not_counted_as_zero(scene):
    for path in (scene.arm / "d1").iterdir():
        path.write_text('{"text": "cut sh')
    result = verify_mixture(scene.arm, run_bytes="1MB")
    assert {finding.check for finding in result.findings} == {"corrupt-file", "changed-size"}
    assert result.text_bytes is None
    assert result.skipped == ("wrong-total", "wrong-share", "wrong-order", "run-drift", "repeated-document")


def test_a_domain_that_cannot_be_entered_is_not_called_empty_or_missing(scene):
    folder = entries.domain_as_link.inject(Edit(scene, 0))
    assert found(verify_mixture(scene.arm)) == {("folder-link", folder.name)}


@pytest.mark.parametrize(
    "names", [("a.txt", "b.jsonl.gz"), ("web/2024/a.jsonl", "web/b.parquet", "code/a.py")]
)
def test_a_foreign_tree_gets_every_check_that_needs_no_manifest(names, scene):
    result = verify_mixture(tree(*names), evals=scene.eval_file)
    assert (result.ok, result.findings, set(result.skipped)) == (True, (), NEED_MANIFEST)


def test_without_an_eval_set_the_leak_checks_are_skipped():
    result = verify_mixture(tree("a.txt"))
    assert (
        result.skipped_because["eval-leak"] == result.skipped_because["eval-link"] == "no eval set was given"
    )


def test_an_empty_tree_fails():
    os.mkdir("tree")
    assert found(verify_mixture("tree")) == {("empty-domain", ".")}


def test_stray_files_in_a_foreign_tree_warn():
    result = verify_mixture(tree("web/a.txt", "web/README.md", "notes.txt"))
    assert result.ok
    assert found(result) == {("stray-file", "web/README.md"), ("stray-file", "notes.txt")}


def test_identical_files_in_a_foreign_tree_warn():
    shutil.copy(f"{tree('a.txt', 'b.txt')}/a.txt", "tree/c.txt")
    result = verify_mixture("tree")
    assert (result.ok, found(result)) == (True, {("identical-file", "c.txt")})


def test_a_foreign_tree_is_read_by_the_configured_field():
    os.makedirs("tree/qa")
    write_rows(Path("tree/qa/a.jsonl"), [{"left": "x" * 99, "right": "y" * 100}])
    assert found(verify_mixture("tree")) == {("unclear-text", "qa/a.jsonl")}
    project = Project(domains={"qa": {"path": "anywhere", "field": "right"}})
    assert verify_mixture("tree", project=project).text_bytes == 101


def test_a_run_must_get_the_shares_of_a_foreign_tree():
    tree(*(f"{domain}/{number}.txt" for domain in "ab" for number in range(3)))
    assert found(verify_mixture("tree", run_bytes=100)) == {("run-drift", ".")}
    assert verify_mixture("tree", run_bytes="1MB").checks["run-drift"] == 1
    assert verify_mixture("tree", run_bytes="1MB").ok


def test_structure_only_finds_what_it_can_and_lists_the_rest(scene):
    content.same_size_edit.inject(edit := Edit(scene, 0))
    result = verify_mixture(scene.arm, structure_only=True)
    assert result.ok
    assert {"changed-text", "eval-leak", "corrupt-file", "wrong-share"} <= set(result.skipped)
    leaks.chain_to_eval_file.inject(edit)
    assert len(verify_mixture(scene.arm, structure_only=True).leaked_ids) == len(scene.items)


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("")])
def test_a_recorded_eval_set_that_is_missing_or_empty_is_never_a_pass(spoil, scene):
    spoil(scene.eval_file)
    with pytest.raises(MixkitError, match=r"(?s)quiz.*built against"):
        verify_mixture(scene.arm)


def test_a_link_to_any_file_below_an_eval_folder_is_a_leak(scene):
    (notes := scene.eval_file.parent / ".cache" / "notes.txt").parent.mkdir()
    notes.write_text("How the answers were graded.")
    os.symlink(notes, f"{tree('a.txt')}/b.txt")
    assert found(verify_mixture("tree", evals=scene.eval_file.parent)) == {("eval-link", "b.txt")}


def test_items_too_short_to_find_are_counted():
    write_rows(Path("short.jsonl"), [{"question": "Why?"}, {"question": prose(random.Random(0), 30)}])
    result = verify_mixture(tree("a.txt"), evals=["short.jsonl"])
    assert (result.too_short_ids, result.findings) == (("short:0",), ())


def test_an_eval_set_of_mostly_short_items_warns(scene):
    write_rows(Path("sums.jsonl"), [{"question": f"What is {k} + 1?"} for k in range(3)])
    result = verify_mixture(tree("a.txt"), evals=["sums.jsonl", scene.eval_file])
    assert (result.ok, found(result)) == (True, {("short-items", ".")})
    assert "In sums, the questions of 3 of 3 items" in result.findings[0].message


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.parquet"])
@pytest.mark.parametrize("other", ["note", "meta"])
def test_a_leak_in_any_field_counts_until_the_text_field_is_named(name, other, scene):
    question = scene.items[1]["question"]
    row = {
        "text": prose(random.Random(name), 900),
        other: {"seed": question} if other == "meta" else question,
    }
    write_rows(Path(tree("web/b.jsonl", "web/c.parquet"), "web", name), [row])
    result = verify_mixture("tree", evals=scene.eval_file)
    assert (result.leaked_ids, found(result)) == (("quiz:1",), {("eval-leak", f"web/{name}")})
    assert "[domains]" in result.findings[0].fix
    project = Project(domains={"web": {"path": "anywhere", "field": "text"}})
    assert verify_mixture("tree", project=project, evals=scene.eval_file).ok


@pytest.mark.parametrize("name", ["blob", "shard.bin", "shard.parquet", "cut.jsonl"])
def test_eval_items_are_named_even_in_a_file_that_cannot_be_read_as_named(name, scene):
    Path(tree("a.txt"), name).write_bytes(scene.eval_file.read_bytes() + b'{"cut')
    assert len(verify_mixture("tree", evals=scene.eval_file).leaked_ids) == len(scene.items)


def test_eval_rows_at_the_end_of_a_long_file_are_named(scene):
    rows = [{"text": f"Row {k} says little."} for k in range(2000)]
    write_rows(Path(tree("a.jsonl"), "b.jsonl"), [*rows, scene.items[1]])
    assert verify_mixture("tree", evals=scene.eval_file).leaked_ids == ("quiz:1",)


def test_a_recorded_eval_set_that_has_moved_can_be_given_again(scene):
    os.mkdir("elsewhere")
    moved = scene.eval_file.parent.rename(Path("elsewhere", scene.eval_file.parent.name))
    result = verify_mixture(scene.arm, evals=moved)
    assert (result.ok, result.eval_items) == (True, len(scene.items))
    result = verify_mixture(scene.arm, project=Project(evals={"quiz": moved.rename("renamed")}))
    assert (result.ok, result.eval_items) == (True, len(scene.items))


@pytest.fixture
def leaky(scene):
    """A tree in which `web/a.jsonl` holds two eval items, and a project with a choice of waivers."""
    rows = [page(random.Random(0), item["question"]) for item in scene.items[:2]]
    write_rows(Path(tree("web/b.jsonl"), "web/a.jsonl"), rows)
    evals = {"quiz": scene.eval_file}
    return lambda *waivers: verify_mixture("tree", project=Project(evals=evals, waivers=waivers))


def test_a_leak_shows_the_item_the_file_the_row_and_the_text(leaky, scene):
    finding = leaky().findings[1]
    assert (finding.check, finding.item, finding.path) == ("eval-leak", "quiz:1", "web/a.jsonl")
    assert "Row 2" in finding.message
    assert " ".join(scene.items[1]["question"].split()[2:6]) in finding.message


def test_a_waiver_accepts_only_what_it_names(leaky):
    result = leaky(Waiver("known", item="quiz:0"))
    assert [finding.item for finding in result.errors] == ["quiz:1"]
    assert [(waived.finding.item, waived.reason) for waived in result.waived] == [("quiz:0", "known")]
    result = leaky(Waiver("known", file="web/a*"))
    assert (result.ok, result.findings, result.leaked_ids) == (True, (), ("quiz:0", "quiz:1"))


def test_a_waiver_that_matches_nothing_warns(leaky):
    result = leaky(Waiver("all", file="web/*"), Waiver("old", item="quiz:0", file="web/b.jsonl"))
    assert (result.ok, found(result)) == (True, {("stale-waiver", ".")})
    assert "old" in result.findings[0].message


def test_a_waiver_never_hides_damage(leaky):
    os.symlink("nowhere", "tree/web/c.jsonl")
    assert found(leaky(Waiver("all", file="*"))) == {("broken-link", "web/c.jsonl")}


def test_a_built_arm_keeps_its_waiver_until_the_configuration_drops_it(build, cli, monkeypatch):
    scene = build(leaky_corpus=True)
    monkeypatch.chdir(scene.root)
    clean = scene.config.read_text()
    scene.config.write_text(f'{clean}[[waivers]]\nfile = "d0/1.txt"\nreason = "known"\n')
    assert cli("build-arm", "--price", "size", "--out", "kept").exit_code == 0
    assert [waived.reason for waived in verify_mixture("kept").waived] == ["known"]
    scene.config.write_text(clean)
    assert json.loads(cli("verify", "kept", "--json").stdout)["leaked_ids"] == ["quiz:0"]
    assert cli("verify", "kept").exit_code == 1


def test_a_second_run_reads_only_what_changed(scene):
    class Meter(Reporter):
        work = 0

        def progress(self, label, total):
            self.work += total
            return super().progress(label, total)

    def work():
        time_passes(None)
        with Runtime("fresh", reporter=(meter := Meter())) as runtime:
            assert verify_mixture(scene.arm, runtime=runtime).ok
        return meter.work

    cold = work()
    assert work() == 0
    Edit(scene, 0).file().touch()
    assert 0 < work() < cold / 4


def test_the_latest_request_for_each_arm_is_kept(scene, runtime):
    verify_mixture(scene.arm, runtime=runtime)
    verify_mixture(scene.arm, evals=[os.path.relpath(scene.eval_file)], run_bytes="1MB", runtime=runtime)
    verify_mixture(tree("a.txt"), record=False, runtime=runtime)
    assert load_requests(runtime.state) == [VerifyRequest(str(scene.arm), (str(scene.eval_file),), 1_000_000)]
    shutil.rmtree(scene.arm)
    assert load_requests(runtime.state) == []


def test_the_gate_leaves_nothing_in_the_tree_that_it_runs_in(monkeypatch):
    monkeypatch.chdir(tree("a.txt"))
    assert verify_mixture(".").ok
    assert os.listdir() == ["a.txt"]
