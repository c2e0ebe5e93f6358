"""Arms of remote domains: what is fetched, what is recorded, and what holds offline."""

import json
import os
import shutil
from collections import namedtuple
from itertools import pairwise
from pathlib import Path

import pytest

from mixkit import Runtime
from mixkit.arms import load_manifest
from mixkit.arms.select.stages import used_text
from mixkit.remote.cleaning import keep_from_cleaning
from mixkit.remote.store import url_of
from tests.remote.corpora import encoded, on_disk, rows, shards, tree


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """Go to a folder with no state and no store, as on another machine."""

    def go(name):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)

    return go


def test_an_arm_fetches_little_from_all_through_each_domain_and_verifies_offline(s3, run):
    s3.put(shards("web", 80) | shards("code", 40, ending="jsonl.gz") | {"web/README.md": b"About."})
    corpus = f"--corpus web={s3.url}/web --corpus code={s3.url}/code/*.gz"
    s3.proxy.delay_s = 0.01
    built = run(f"build-arm {corpus} --price size --size 600kB --out arm")
    manifest = load_manifest("arm")
    web, code = manifest.domains["web"], manifest.domains["code"]
    assert web.achieved == pytest.approx(2 / 3, abs=0.01)
    assert web.available_bytes == pytest.approx(80 * 30 * 701, rel=0.03)
    assert web.epochs == pytest.approx(400 / 1680, rel=0.05)
    assert web.unfetched_bytes
    assert code.unfetched_bytes
    assert s3.proxy.sent < 1.5 * manifest.text_bytes
    assert s3.proxy.most_at_once > 3
    assert {int(each.url[-9:-6]) // 10 for each in web.objects} == set(range(8))
    assert "estimates" in built.stdout
    assert "Fetching what is needed of web, code" in built.stderr
    etag = s3.client.head_object(Bucket=s3.name, Key=web.objects[0].url.split("/", 3)[3])["ETag"]
    assert web.objects[0].etag == etag
    assert all("/store/" in os.path.realpath(f"arm/{it.path}") for it in manifest.files if it.link)

    s3.proxy.reset()
    Path(".mixkit/cache.sqlite").unlink()
    shutil.rmtree(".mixkit/held-out")
    assert not json.loads(run("verify arm --json").stdout).get("skipped_because", {}).get("held-out-text")
    run("export arm --to datasets")
    assert not s3.proxy.requests
    before = Path("arm.manifest.json").read_text()
    run(f"build-arm {corpus} --price size --size 600kB --out arm")
    assert Path("arm.manifest.json").read_text() == before
    assert not [it for it in s3.proxy.requests if it.method == "GET" and "list-type" not in it.path]


def test_held_out_text_is_the_same_for_any_size_and_seed(s3, run, elsewhere):
    s3.put(shards("pile", 60, kind=lambda at: "b" if at % 10 else "a"))
    found = []
    for number, flags in enumerate(("--size 100kB", "--size 500kB --seed 4")):
        elsewhere(str(number))
        run(f"build-arm --corpus p={s3.url}/pile --split-by p=kind --price size {flags} --out arm")
        found.append(load_manifest("arm").domains)
    assert [it.held_out_id for it in found[0].values()] == [it.held_out_id for it in found[1].values()]
    assert all(it.held_out for it in found[0].values())
    assert found[1]["p.a"].achieved == pytest.approx(0.1, abs=0.01)


def test_held_out_text_stays_as_the_bucket_grows(s3, run):
    s3.put(shards("web/b", 20))
    run(f"build-arm --corpus web={s3.url}/web --size 50kB --out first")
    s3.put(shards("web/a", 60))
    run(f"build-arm --corpus web={s3.url}/web --size 50kB --out second")
    assert load_manifest("first").domains["web"].held_out == load_manifest("second").domains["web"].held_out


@pytest.mark.parametrize("layout", ["", "--for nanochat", "--for megatron --tokenizer bytes --tokens 200k"])
def test_the_manifest_builds_the_same_arm_elsewhere(s3, hub, run, elsewhere, layout):
    s3.put(shards("web", 30))
    commit = hub.put(shards("data", 30, ending="parquet", score=lambda at: at % 5))
    size = "" if "tokens" in layout else "--size 200kB"
    corpus = f"--corpus web={s3.url}/web --corpus edu={hub.url}/data --price uniform"
    run(f"build-arm {corpus} {layout} {size} --out arm --where", "edu=score >= 2")
    first = Path("arm").absolute()
    assert {each.version for each in load_manifest(first).domains["edu"].objects} == {commit}
    hub.put(shards("data", 5, count=40, ending="parquet", score=4))
    s3.put(shards("web/more", 5))
    elsewhere("other")
    run(f"build-arm --from-manifest {first}.manifest.json --out arm --store big-disk")
    assert tree("arm") == tree(first)
    assert all("/big-disk/" in each.source for each in load_manifest("arm").domains["edu"].objects)


def test_a_rebuild_names_what_has_changed_unless_the_bucket_keeps_versions(s3, run, elsewhere):
    s3.put(files := shards("web", 30))
    run(f"build-arm --corpus web={s3.url}/web --size 150kB --out arm")
    first = Path("arm").absolute()
    changed, gone = sorted({url_of(it.source) for it in load_manifest(first).files})[:2]
    s3.put({changed.split("/", 3)[3]: encoded("", rows("other"))})
    s3.client.delete_object(Bucket=s3.name, Key=gone.split("/", 3)[3])
    run("verify arm")
    elsewhere("other")
    error = run(f"build-arm --from-manifest {first}.manifest.json --out arm", status=2).stderr
    assert f"2 objects changed or went away:\n  {changed}\n  {gone}\n" in error
    on_disk("copy", files)
    s3.put({f"mirror/{name}": content for name, content in files.items()})
    for place in ("copy/web", f"{s3.url}/mirror/web"):
        run(f"build-arm --from-manifest {first}.manifest.json --corpus web={place} --out arm")
        assert tree("arm") == tree(first)

    s3.client.put_bucket_versioning(Bucket=s3.name, VersioningConfiguration={"Status": "Enabled"})
    s3.put(shards("kept", 6))
    run(f"build-arm --corpus web={s3.url}/kept --size 50kB --out kept")
    first = Path("kept").absolute()
    s3.put(shards("kept", 6, count=20))
    elsewhere("third")
    run(f"build-arm --from-manifest {first}.manifest.json --out arm")
    assert tree("arm") == tree(first)


def test_nothing_repeats_while_files_are_unfetched(s3, run):
    s3.put(shards("web", 40) | shards("small", 4))
    corpus = f"--corpus web={s3.url}/web --corpus small={s3.url}/small --share web=0.6 --share small=0.4"
    run(f"build-arm {corpus} --max-epochs 4 --size 300kB --for stream --out one")
    run(f"build-arm {corpus} --max-epochs 4 --size 300kB --for stream --after one --seed 1 --out two")
    stages = [load_manifest(name).domains for name in ("one", "two")]
    spans = sorted(
        (it.source, *span) for own in stages for it in used_text(own["web"]) for span in it.spans * it.times
    )
    assert all(one[0] != two[0] or one[2] <= two[1] for one, two in pairwise(spans))
    assert stages[1]["web"].epochs == pytest.approx(360 / 835, rel=0.05)
    assert not stages[1]["small"].unfetched_bytes
    assert stages[1]["small"].epochs > 2.8

    run(f"build-arm {corpus} --out largest")
    assert load_manifest("largest").limited_by == "small"
    assert load_manifest("largest").domains["web"].unfetched_bytes
    s3.put({url_of(spans[0][0]).split("/", 3)[3]: encoded("", rows("other"))})
    again = run(f"build-arm {corpus} --max-epochs 9 --size 300kB --after two --out three", status=2)
    assert "changed since an earlier stage" in again.stderr


def test_more_is_fetched_where_the_files_turn_out_to_hold_copies(s3, run):
    common = rows("common", 25)
    s3.put({f"web/{at:03}.jsonl": encoded("", rows(at, 5) + common) for at in range(80)})
    run(f"build-arm --corpus web={s3.url}/web --for stream --size 120kB --max-epochs 3 --out arm")
    web = load_manifest("arm").domains["web"]
    assert {each.times for each in web.used} == {1}
    assert 30 <= len(web.objects) < 60


def test_a_rare_label_is_looked_for(s3, run):
    files = shards("pile", 60, kind="web") | {"pile/033.jsonl": encoded("", rows("rare", kind="law"))}
    s3.put(files)
    corpus = f"--corpus p={s3.url}/pile --split-by p=kind"
    assert "a rare one may be missing" in run(f"inspect {corpus}").stderr
    run(f"build-arm {corpus} --share p.web=0.9 --share p.law=0.1 --size 80kB --out arm")
    assert load_manifest("arm").domains["p.law"].achieved == pytest.approx(0.1, abs=0.002)
    run(f"build-arm {corpus} --price size --out whole")
    assert load_manifest("whole").domains["p.law"].achieved == pytest.approx(1 / 60, abs=0.002)
    assert "Did you mean 'law'" in run(f"build-arm {corpus} --share p.laws=1 --out x", status=2).stderr


def test_quantiles_and_attributes_do_not_depend_on_the_arm(s3, run, elsewhere):
    scores = (
        encoded("", [{"attributes": {"q": (at * 37 + row * 11) % 100 + at}} for row in range(100)])
        for at in range(50)
    )
    s3.put(shards("documents", 50, 100) | {f"attributes/q/{at:03}.jsonl": it for at, it in enumerate(scores)})
    corpus = f"--corpus d={s3.url}/documents --attributes d={s3.url}/attributes/q"
    corpus += " --split-by d=q:q2 --price uniform"
    edges = []
    for size in ("100kB", "2800kB"):
        elsewhere(size)
        run(f"build-arm {corpus} --size {size} --out arm")
        edges.append(load_manifest("arm").domains["d.q1"].settings.split_by)
    assert edges[0] == edges[1]
    s3.proxy.reset()
    shutil.rmtree(".mixkit/held-out")
    assert "gone or changed" not in run("verify arm").output
    assert not s3.proxy.requests


def test_a_dry_run_and_a_refusal_fetch_only_a_sample(s3, run, monkeypatch):
    s3.put(shards("web", 60))
    build = f"build-arm --corpus web={s3.url}/web --out arm --size"
    (planned,) = json.loads(run(f"{build} 900kB --dry-run --json").stdout)["arms"]
    assert "That size is an estimate" in run(f"{build} 9MB", status=2).stderr
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(500_000))
        assert "--store on a larger disk" in run(f"{build} 900kB", status=2).stderr
    assert s3.proxy.sent < 350_000
    s3.proxy.reset()
    run(f"{build} 900kB")
    assert s3.proxy.sent == pytest.approx(planned["fetch_bytes"], rel=0.1)


def test_clean_leaves_what_any_project_built_from_the_store(s3, run, elsewhere, monkeypatch, tmp_path):
    s3.put(shards("web", 30) | shards("code", 5))
    monkeypatch.setenv("MIXKIT_STORE", str(store := tmp_path / "store"))
    elsewhere("first")
    run(f"build-arm --corpus web={s3.url}/web --size 300kB --out arm")
    elsewhere("second")
    run(f"inspect --corpus code={s3.url}/code")
    on_disk(store, {"objects/mine/notes.txt": b"Not mixkit's."})
    assert json.loads(run("clean --json").stdout)["fetched_files"] == 0
    with keep_from_cleaning(store):
        assert "Another command is using" in run("clean --unused-days 0").stderr
    assert json.loads(run("clean --unused-days 0 --json").stdout)["fetched_files"] == 5
    assert (store / "objects/mine/notes.txt").exists()
    run("verify ../first/arm")
    assert Runtime().store == store


def test_a_copy_that_was_changed_fails_the_gate_and_is_fetched_again(s3, run):
    s3.put(shards("web", 30))
    run(build := f"build-arm --corpus web={s3.url}/web --size 300kB --out arm")
    before = tree("arm")
    edited, removed, *_ = (Path(it.source) for it in load_manifest("arm").files if it.link)
    edited.chmod(0o644)
    edited.write_bytes(edited.read_bytes().replace(b"e", b"a").replace(b"taxt", b"text"))
    removed.unlink()
    verdict = run("verify arm", status=1).stdout
    assert "changed-text" in verdict
    assert "broken-link" in verdict
    assert "is fetched again" in run(build).stderr
    assert tree("arm") == before


def test_eval_sets_and_tasks_at_urls_stay_out_and_need_no_network_later(s3, hub, run, elsewhere):
    items = [{"question": each["text"][:300], "answer": each["text"][300:400]} for each in rows("eval", 8)]
    leak = [{"text": f"{items[3]['question']} {items[3]['answer']}"}]
    s3.put(
        shards("web", 6)
        | {"web/000.jsonl": encoded("", rows(1) + leak), "evals/quiz.jsonl": encoded("", items)}
    )
    hub.put(
        {
            "test/items.jsonl": encoded(
                "", [{"question": it["text"], "answer": "yes it is"} for it in rows("hub", 6)]
            )
        }
    )
    Path("mixkit.toml").write_text(
        f'[domains]\nweb = "{s3.url}/web"\n[tasks]\nhub = "{hub.url}/test/*.jsonl"\n'
    )
    assert json.loads(run("inspect --task hub --json").stdout)["tasks"]["hub"]["items"] == 6
    run(f"build-arm --eval {s3.url}/evals/quiz.jsonl --out arm")
    manifest = load_manifest(first := Path("arm").absolute())
    assert [drop.items for drop in manifest.domains["web"].dropped] == [("quiz:3",)]
    assert {each.url for each in manifest.eval_objects} == {
        f"{s3.url}/evals/quiz.jsonl",
        f"{hub.url}/test/items.jsonl",
    }
    for proxy in (s3.proxy, hub.proxy):
        proxy.reset()
    run("clean --unused-days 0")
    assert json.loads(run("verify arm --json").stdout)["eval_items"] == 14
    assert not s3.proxy.requests + hub.proxy.requests
    s3.put({"evals/quiz.jsonl": encoded("", items[1:])})
    elsewhere("other")
    rebuilt = run(f"build-arm --from-manifest {first}.manifest.json --out arm")
    assert f"checked as it is now: {s3.url}/evals/quiz.jsonl" in rebuilt.stderr


def test_a_search_bounds_shares_by_the_whole_domains(s3, run):
    s3.put(shards("web", 60) | shards("code", 60))
    corpus = f"--corpus web={s3.url}/web --corpus code={s3.url}/code"
    run(f"search {corpus} --proxy-runs 3 --proxy-steps 10 --target-bytes 2MB --max-epochs 1")
    assert s3.proxy.sent < 700_000
    run(f"build-arm {corpus} --recommendation automix-recommendation.json --size 200kB --out arm")


def test_shares_from_uncertain_sizes_are_called_so(s3, run):
    s3.put(shards("pile/a", 25, kind="web") | shards("pile/b", 15, kind="law"))
    run(f"build-arm --corpus p={s3.url}/pile --split-by p=kind --price size --size 150kB --out arm")
    manifest = load_manifest("arm")
    assert manifest.domains["p.law"].achieved == pytest.approx(15 / 40, abs=0.15)
    assert "Standard errors: p.law" in " ".join(manifest.notes)


@pytest.mark.parametrize("layout", ["folder", "stream"])
def test_an_export_sends_the_trainer_to_a_whole_copy_of_the_arm(s3, run, layout):
    on_disk("text", shards("web", 4))
    run(f"build-arm --corpus web=text --for {layout} --out a[1]")
    first, *others = files = {f"up/{name}": content for name, content in tree("a[1]").items()}
    s3.put({name: files[name] for name in others} | {"up/old.jsonl": b"{}"})
    export = f"export a[1] --uploaded {s3.url}/up/ --to"
    error = run(f"{export} datasets", status=2).stderr
    assert f"1 file missing ({first[3:]}); 1 file not the arm's (old.jsonl)" in error
    s3.put(files | {"up/old.jsonl": b""})
    for trainer in (
        "folder",
        "datasets",
        "datatrove",
        f"levanter --tokenizer bytes --tokenized {s3.url}/cache",
    ):
        text = run(f"{export} {trainer}").stdout
        assert f"{s3.url}/up" in text
        assert os.getcwd() not in text
    assert "reads an arm from disk" in run(f"{export} nanogpt", status=2).stderr


def test_handing_out_held_out_text_leaves_the_earlier_arms_sound(s3, run):
    files = shards("web", 40)
    s3.put(files)
    run(f"build-arm --corpus web={s3.url}/web --size 20kB --out small")
    held = {url_of(each.source).split("/", 3)[3] for each in load_manifest("small").domains["web"].held_out}
    seen = {each.url.split("/", 3)[3] for each in load_manifest("small").domains["web"].objects}
    lines = b"".join(files[name] for name in held).splitlines(keepends=True)
    s3.put({name: files[name] + lines[at % len(lines)] for at, name in enumerate(files) if name not in seen})
    run(f"build-arm --corpus web={s3.url}/web --size 500kB --out large")
    scored = run(f"build-arm --corpus web={s3.url}/web --size 20kB --out small --held-out scored").stderr
    assert "the corpus repeats is left out of validation" in scored
    run(f"build-arm --corpus web={s3.url}/web --size 700kB --seed 1 --out later")
    run("verify small large later")
