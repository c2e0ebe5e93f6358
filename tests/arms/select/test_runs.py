import random
import statistics
from pathlib import Path

import pytest

from mixkit import arms
from mixkit.config import Arm, Project
from mixkit.gate import verify_mixture
from tests.arms.corpora import build, copies_in, documents, project_of, shard, share_error, sizes_in, snapshot

SHARES = {"a": 0.5, "b": 0.3, "c": 0.2}


def plain_drift(sizes, shares, run_bytes, trials=600):
    """The mean drift, from a trainer written out plainly."""
    rng, files = random.Random(0), [(name, size) for name, of in sizes.items() for size in of]
    drifts = []
    for _ in range(trials):
        read, left = dict.fromkeys(shares, 0), run_bytes
        while left:
            for name, size in rng.sample(files, len(files)):
                read[name] += min(size, left)
                left -= min(size, left)
        drifts.append(sum(abs(read[name] / run_bytes - shares[name]) for name in shares) / 2)
    return statistics.mean(drifts)


def file_sizes(manifest):
    return {name: [file.text_bytes for file in of.files] for name, of in manifest.domains.items()}


@pytest.mark.parametrize("run_bytes", [50, 700, 2000, 2900, 7100])
def test_the_simulation_agrees_with_a_plain_trainer(run_bytes):
    sizes = {"a": [700, 200, 100], "b": [100] * 6, "c": [400]}
    assert arms.run_drift(sizes, SHARES, run_bytes).mean == pytest.approx(
        plain_drift(sizes, SHARES, run_bytes), rel=0.1
    )


def test_a_short_run_on_large_files_misses_domains():
    sizes = {name: [5_760_000] * 347 for name in "abcdefghi"}
    drift = arms.run_drift(sizes, dict.fromkeys(sizes, 1 / 9), 25_600_000)
    assert (drift.mean, drift.missed_domains) == pytest.approx((0.56, 5), rel=0.05)


@pytest.mark.parametrize("files", [2, 40, 3000])
def test_shares_hold_from_the_stated_size_on_and_not_far_below_it(files):
    sizes = {name: [round(share * 1000)] * files for name, share in SHARES.items()}
    steady = arms.steady_bytes(sizes)
    drifts = [arms.run_drift(sizes, SHARES, round(steady * tenths / 10)).mean for tenths in range(3, 20)]
    assert max(drifts[7:]) < 0.023
    assert max(drifts[:7]) > 0.02


@pytest.mark.parametrize("extension", [".txt", ".jsonl.gz"])
def test_a_run_sized_arm_passes_where_a_linked_one_fails(extension):
    project = project_of(6, 3000, extension, "abc")
    build(project, out="linked", shares=SHARES)
    assert not verify_mixture("linked", run_bytes="200kB").ok

    manifest = build(project, shares=SHARES, run_bytes="200kB")
    assert plain_drift(file_sizes(manifest), SHARES, 200_000, 50) < 0.02
    assert manifest.copied_bytes < 1.02 * 200_000 < 1.021 * manifest.text_bytes


def test_a_size_is_kept_beside_a_run_only_while_that_copies_little():
    project = project_of(6, 3000, names="abc")
    manifest = build(project, shares=SHARES, run_bytes="400kB", size="600kB")
    assert manifest.text_bytes == pytest.approx(600_000, rel=0.011)
    assert plain_drift(file_sizes(manifest), SHARES, 400_000, 100) < 0.02

    manifest = build(project, shares=SHARES, run_bytes="100kB", size="1MB")
    assert manifest.copied_bytes < 102_000
    assert "reads all of it" in " ".join(manifest.notes)


def test_a_run_longer_than_the_corpus_gets_the_shares_and_a_warning():
    manifest = build(project_of(2, names="abc"), shares=SHARES, run_bytes="370kB")
    assert plain_drift(file_sizes(manifest), SHARES, 370_000, 100) < 0.02
    assert max(domain.epochs for domain in manifest.domains.values()) <= 1
    assert "repeats all of its text" in " ".join(manifest.notes)


def test_a_tiny_domain_that_is_repeated_takes_one_link_a_pass(runtime):
    project = Project(
        domains={"a": shard("a", documents(1, 12_000)), "b": shard("b", documents(2, 30, 20, 30))}
    )
    arm = Arm(run_bytes="2MB", max_epochs=10_000)
    tiny = arms.plan_arm(arms.load_pool(project, runtime), {"a": 0.7, "b": 0.3}, arm, runtime).domains["b"]
    assert len(tiny.files) == round(tiny.epochs) > 500


def test_a_larger_share_holds_the_text_of_a_smaller_one(runtime):
    pool = arms.load_pool(project_of(3, 6000), runtime)

    def pieces(share):
        plan = arms.plan_arm(pool, {"a": share, "b": 1 - share}, Arm(run_bytes="1MB"), runtime)
        return {file.key: file.text.size for file in plan.domains["a"].files}

    for share in (0.2, 0.37, 0.6):
        smaller, larger = pieces(share), pieces(share + 0.005)
        assert sum(size for piece, size in smaller.items() if piece not in larger) < 8000


def test_search_arms_share_their_pieces_and_unused_ones_can_be_removed(runtime):
    pool = arms.load_pool(project_of(2, 4000, ".txt", "abc"), runtime)

    def search_arm(run):
        weights = {name: random.Random(f"{run}{name}").uniform(1, 3) for name in "abc"}
        shares = {name: weight / sum(weights.values()) for name, weight in weights.items()}
        plan = arms.plan_arm(pool, shares, Arm(run_bytes="500kB"), runtime)
        arms.write_arm(plan, f".mixkit/search/{run}", runtime, share_pieces=True)
        assert share_error(f".mixkit/search/{run}", shares) <= 0.001
        assert not copies_in(f".mixkit/search/{run}")

    def stored():
        return sum(len(data) for data in snapshot(".mixkit/pieces").values() if isinstance(data, bytes))

    for run in range(20):
        search_arm(run)
    assert stored() < 2.2 * 500_000

    for run in range(1, 20):
        arms.remove_arm(f".mixkit/search/{run}")
    assert arms.remove_unused_pieces(runtime.state)[0] > 0
    assert stored() == sum(sizes_in(".mixkit/search/0").values())
    assert verify_mixture(".mixkit/search/0", runtime=runtime).ok

    next(Path(".mixkit/search/0/a").iterdir()).write_bytes(b"damaged")
    for run in (0, 1):
        search_arm(run)
