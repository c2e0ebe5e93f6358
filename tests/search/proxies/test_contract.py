"""What every proxy promises."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from time import sleep

import numpy as np
import pytest

from mixkit.config import Project
from mixkit.search.proxies import RunFailed, ScoredText, log_path, make_proxy
from mixkit.search.proxies.attempt import stop
from mixkit.search.proxies.interface import RunTimedOut

UNIGRAM_TRAINER = """
import collections, math
arm, steps, out = sys.argv[1:]
time.sleep(60 * (int(steps) > 1000))
counts = collections.Counter(b"".join(file.read_bytes() for file in pathlib.Path(arm).rglob("*.txt")))
bits = lambda text: sum(-math.log2((counts[byte] + 1) / (counts.total() + 256)) for byte in text) / len(text)
json.dump({name: bits(text) for name, text in TEXTS.items()}, open(out, "w"))
"""


@pytest.fixture(params=["counter", "transformer", "trainer"])
def proxy_with(request, fresh_text, script):
    if request.param == "transformer":
        pytest.importorskip("torch")
    search = {"proxy": request.param, "device": "cpu"}
    if request.param == "trainer":
        search = {"trainer": script(f"TEXTS = {fresh_text}{UNIGRAM_TRAINER}", "{arm} {steps} {out}")}
    texts = {name: ScoredText(text, np.ones(len(text), bool)) for name, text in fresh_text.items()}
    domains = {name: name for name in texts}
    return lambda **more: make_proxy(
        Project(domains=domains, search=search | more, trainer={"step_bytes": 700}), texts
    )


def test_more_of_a_domain_scores_better_on_it_and_a_pickled_copy_agrees(proxy_with, arms, tmp_path):
    proxy = proxy_with()
    scores = {most: proxy.run(arm, 50, 0, tmp_path / most) for most, arm in arms.items()}

    assert scores["letters"].keys() == {"letters", "digits"}
    assert scores["letters"]["letters"].value < scores["digits"]["letters"].value < 8
    assert scores["digits"]["digits"].value < scores["letters"]["digits"].value < 8
    assert f"{scores['digits']['digits'].value:g}" in log_path(tmp_path / "digits").read_text()
    assert (
        pickle.loads(pickle.dumps(proxy)).run(arms["digits"], 50, 0, tmp_path / "digits") == scores["digits"]
    )


def test_a_run_past_its_time_limit_fails_and_says_so_in_its_log(proxy_with, arms, tmp_path):
    with pytest.raises(RunTimedOut):
        proxy_with(time_limit_s=1e-6).run(arms["digits"], 2000, 0, tmp_path / "run")
    assert "time limit" in log_path(tmp_path / "run").read_text()


@pytest.mark.parametrize("proxy_with", ["transformer", "trainer"], indirect=True)
def test_a_long_run_can_be_stopped_from_another_thread(proxy_with, arms, tmp_path):
    with ThreadPoolExecutor() as pool:
        run = pool.submit(proxy_with().run, arms["digits"], 20_000, 0, tmp_path / "run")
        while not (log_path(tmp_path / "run").exists() or run.done()):
            sleep(0.01)
        stop(tmp_path / "run")
        with pytest.raises(RunFailed, match="stopped"):
            run.result()
