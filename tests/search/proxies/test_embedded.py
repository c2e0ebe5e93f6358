from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.config import Project
from mixkit.errors import MixkitError
from mixkit.search.proxies import ScoredText, make_proxy
from mixkit.search.proxies.dataloader import load, load_distinct


def whole(text):
    return ScoredText(text, np.ones(len(text), bool))


def score(arm, texts, steps, step_bytes, seed=0, **search):
    proxy = make_proxy(Project(search=search, trainer={"step_bytes": step_bytes}), texts)
    return {name: metric.value for name, metric in proxy.run(arm, steps, seed, Path("run")).items()}


def test_each_epoch_reads_every_file_whole_and_in_a_new_order(arms):
    arm = arms["letters"]
    files = [Path(path).read_bytes() for path in arm.text_bytes]
    size = arm.manifest.text_bytes
    first, second = (epoch.tobytes() for epoch in load(arm, 2 * size, 0).reshape(2, size))

    assert all(first.count(file) == second.count(file) == 1 for file in files)
    assert first != second
    assert load(arm, 1000, 0).tobytes() == first[:1000]
    assert load(arm, size, 1).tobytes() != first


@given(run_bytes=st.integers(1, 200_000), seed=st.integers(0, 9))
def test_text_counted_once_with_its_repeats_is_what_the_run_reads(arms, run_bytes, seed):
    text, repeats = load_distinct(arms["digits"], run_bytes, seed)
    assert len(text) == min(run_bytes, arms["digits"].manifest.text_bytes)
    assert np.array_equal(np.bincount(text, repeats), np.bincount(load(arms["digits"], run_bytes, seed)))


def test_the_counter_is_not_made_overconfident_by_repeats(arms, fresh_text):
    arm, texts = arms["letters"], {"letters": whole(fresh_text["letters"])}
    assert score(arm, texts, 20, arm.manifest.text_bytes) == pytest.approx(
        score(arm, texts, 1, arm.manifest.text_bytes)
    )


@pytest.mark.parametrize("proxy", ["counter", "transformer"])
def test_only_masked_bytes_count(arms, fresh_text, proxy):
    if proxy == "transformer":
        pytest.importorskip("torch")
    data = b"?!" * 151 + fresh_text["letters"]
    answer = np.arange(len(data)) >= 302
    texts = {"prompt": ScoredText(data, ~answer), "answer": ScoredText(data, answer), "both": whole(data)}
    scores = score(arms["letters"], texts, 20, 500, proxy=proxy, device="cpu")

    assert scores["answer"] < 5 < scores["prompt"]
    assert scores["both"] == pytest.approx(
        np.where(answer, scores["answer"], scores["prompt"]).mean(), rel=1e-5
    )


def test_text_with_nothing_to_count_is_refused():
    with pytest.raises(MixkitError, match="tiny: there is no text to score"):
        make_proxy(Project(), {"tiny": whole(b"")})


def test_the_transformers_scores_do_not_follow_the_last_file(arms, fresh_text):
    pytest.importorskip("torch")
    arm, texts = arms["letters"], {name: whole(text) for name, text in fresh_text.items()}
    step_bytes = arm.manifest.text_bytes // 60
    ends_in_digits = [chr(load(arm, 60 * step_bytes, seed)[-20:].max()).isdigit() for seed in range(40)]
    early, late = (
        score(arm, texts, 60, step_bytes, ends_in_digits.index(last), proxy="transformer", device="cpu")
        for last in (False, True)
    )
    assert early == pytest.approx(late, abs=0.2)


def test_the_transformer_cannot_see_the_byte_that_it_predicts(arms):
    pytest.importorskip("torch")
    noise = np.random.default_rng(0).integers(ord("0"), ord("9") + 1, 2000, np.uint8).tobytes()
    scores = score(arms["digits"], {"noise": whole(noise)}, 60, 700, proxy="transformer", device="cpu")
    assert scores["noise"] > np.log2(10)


def test_the_largest_preset_has_about_22m_parameters():
    torch = pytest.importorskip("torch")
    from mixkit.search.proxies.network import PRESETS, ByteTransformer

    model = ByteTransformer(PRESETS["large"], torch.Generator())
    assert round(sum(weights.numel() for weights in model.parameters()) / 1e6) == 22


def test_a_missing_device_is_refused(arms, fresh_text):
    torch = pytest.importorskip("torch")
    missing = "mps" if torch.cuda.is_available() else "cuda"
    with pytest.raises(MixkitError, match=f"no {missing} device"):
        score(
            arms["digits"],
            {"digits": whole(fresh_text["digits"])},
            1,
            64,
            proxy="transformer",
            device=missing,
        )


def test_transformers_take_turns_on_apples_gpu_and_spread_over_cuda_devices(monkeypatch):
    torch = pytest.importorskip("torch")
    from mixkit.search.proxies.transformer import own_device

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    with own_device("cuda") as first:
        with own_device("auto") as second:
            assert (first, second) == ("cuda:0", "cuda:1")
        with own_device("cuda") as third:
            assert third == "cuda:1"

    def take_a_turn():
        with own_device("mps") as device:
            return device

    with ThreadPoolExecutor() as pool:
        with own_device("mps"):
            waiting = pool.submit(take_a_turn)
            assert not wait([waiting], timeout=0.2).done
        assert waiting.result() == "mps"
