import glob
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.api.export import export_weights
from mixkit.config import Project, override
from mixkit.errors import MixkitError
from mixkit.trainers import TRAINERS
from mixkit.units import apportion
from tests.arms.corpora import build, documents, project_of, shard, texts_in

SHARES = {"no": 0.6, "2024": 0.3996, "a: b": 0.0004}


@pytest.fixture
def exported(runtime):
    """Exports of an arm with a tiny share, and with names that YAML would take for something else."""
    yaml = pytest.importorskip("yaml")
    domains = {name: shard(str(i), documents(name, 4000, 10, 30), 4) for i, name in enumerate(SHARES)}
    project = Project(domains=domains)
    build(project, runtime, shares=SHARES)
    return lambda target, place="/data": yaml.safe_load(
        export_weights(project, "arm", target, tokenizer="bytes", tokenized=place, runtime=runtime).text
    )


def test_token_weights_are_the_shares_of_the_arms_tokens(tokenizer, cli):
    short = [text.replace(" ", "").replace("a", " ") for text in documents("b", 1500)]
    build(
        Project(domains={"a": shard("a", documents("a", 1500), 3), "b": shard("b", short, 3)}),
        price="uniform",
    )
    tokens = {name: len(" ".join(texts).split()) for name, texts in texts_in("arm").items()}
    words = cli(
        "export", "arm", "--to", "megatron", "--tokenizer", tokenizer, "--tokenized", "/data"
    ).stdout.split()

    assert words[1::2] == ["/data/a_text_document", "/data/b_text_document"]
    assert tokens["a"] > 3 * tokens["b"]
    assert list(map(float, words[::2])) == pytest.approx(
        [n / sum(tokens.values()) for n in tokens.values()], abs=0.005
    )


def test_levanter_keeps_a_share_that_its_default_block_would_round_to_zero(exported):
    data = exported("levanter")["data"]
    block, weights = data["mixture_block_size"], data["train_weights"]

    assert block < 2**16
    assert sum(int(weight * block) for weight in weights.values()) == block
    assert weights == pytest.approx(SHARES, rel=0.3)
    assert weights["no"] == pytest.approx(0.6, abs=0.002)
    assert exported("marin")["data"] == data
    for component in data["components"].values():
        [pattern] = component["source"]["train_urls"]
        assert sorted(glob.glob(pattern)) == sorted(map(str, Path(pattern).parent.iterdir()))


def test_nanotron_olmo_core_and_mosaic_get_numbers_that_sum_to_one(exported):
    dataset = exported("nanotron")["dataset"]
    weights = dataset["dataset_weights"]
    sources, streams = exported("olmo-core")["sources"], exported("mosaic")["streams"]

    assert weights == pytest.approx(list(SHARES.values()), abs=0.001)
    assert sum(weights) == pytest.approx(1, abs=1e-15)
    assert dataset["dataset_folder"] == [stream["local"] for stream in streams.values()]
    assert [(of["source_name"], of["target_ratio"]) for of in sources] == list(
        zip(SHARES, weights, strict=True)
    )
    assert {name: stream["proportion"] for name, stream in streams.items()} == dict(
        zip(SHARES, weights, strict=True)
    )


def test_a_url_for_the_tokenised_data_is_kept(exported):
    url = "s3://bucket/tokens/"
    assert exported("nanotron", url)["dataset"]["dataset_folder"][0] == f"{url}no"
    assert exported("olmo-core", url)["sources"][0]["paths"] == [f"{url}no/*.npy"]
    assert exported("mosaic", url)["streams"]["no"].keys() == {"remote", "proportion"}
    assert exported("levanter", url)["data"]["components"]["no"]["cache_dir"].startswith(f"{url}no-")


def test_a_megatron_prefix_ends_in_the_name_of_its_field(cli):
    Path("code.jsonl").write_text("".join(json.dumps({"content": text}) + "\n" for text in documents(1, 300)))
    build(Project(domains={"code": "code.jsonl", "web": shard("web", documents(2, 300))}), price="uniform")
    printed = cli(
        "export", "arm", "--to", "megatron", "--tokenizer", "bytes", "--tokenized", "s3://b/t"
    ).stdout
    assert printed.split()[1::2] == ["s3://b/t/code_content_document", "s3://b/t/web_text_document"]


def test_levanters_cache_moves_when_a_domains_text_or_the_tokenizer_changes(tokenizer):
    yaml = pytest.importorskip("yaml")
    project = project_of(files=4)

    def caches(tokenizer, seed=0):
        build(override(project, seed=seed), size=100_000, price="uniform")
        data = yaml.safe_load(export_weights(project, "arm", "levanter", tokenizer=tokenizer).text)["data"]
        return data["tokenizer"], {each["cache_dir"] for each in data["components"].values()}

    name, first = caches(tokenizer)
    assert (name, len(first)) == (str(Path.cwd()), 2)
    assert caches(".") == (name, first)
    assert first.isdisjoint(caches("bytes")[1] | caches(tokenizer, seed=1)[1])


@given(st.lists(st.floats(1e-9, 1e9), min_size=1, max_size=100), st.sampled_from([2048, 10**12]))
def test_rounding_loses_no_domain_and_gives_none_the_remainder(amounts, total):
    parts = list(apportion(dict(enumerate(amounts)), total).values())
    exact = [amount * total / sum(amounts) for amount in amounts]

    assert sum(parts) == total
    assert all(1 <= part < wanted + 1.01 for part, wanted in zip(parts, exact, strict=True))


def test_an_arm_that_fails_the_gate_is_not_exported(cli):
    build(project_of(files=5), price="uniform")
    assert cli("export", "arm", "--to", "folder").stdout == f"--data {Path('arm').resolve()}\n"
    Path("eval.jsonl").write_text(json.dumps({"question": max(texts_in("arm")["a"], key=len)}))
    leaking = cli("export", "arm", "--to", "folder", "--eval", "eval.jsonl")
    next(Path("arm/a").iterdir()).unlink()
    damaged = cli("export", "arm", "--to", "folder")

    assert [(result.exit_code, result.stdout) for result in (leaking, damaged)] == [(1, "")] * 2


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("megatrom", {}, "Did you mean 'megatron'"),
        ("megatron", {}, "Give tokenizer"),
        ("datasets", {"tokenizer": "bytes"}, "by documents"),
        ("megatron", {"tokenizer": "bytes", "tokenized": "my data"}, "white space"),
        ("megatron", {"tokenizer": "absent.json"}, "absent.json|tokenizers"),
        ("datatrove", {}, "format='jsonl'"),
        ("mosaic", {}, "weighs domains by tokens"),
        ("nanogpt", {}, "folder layout, which nanogpt cannot read"),
        ("megatron", {"tokenizer": "bytes", "step_tokens": 100}, "a job for each stage"),
        ("levanter", {"step_tokens": 100, "sequence_length": 64}, "whole number of sequences"),
        ("nanotron", {"tokenizer": "bytes", "step_tokens": 10**9}, "less than one step"),
    ],
)
def test_what_a_trainer_could_not_use_is_refused(target, options, message):
    project = project_of(count=100, extension=".txt")
    build(project, price="uniform")
    with pytest.raises(MixkitError, match=message):
        export_weights(project, "arm", target, **options)


@pytest.mark.parametrize("target", [name for name in TRAINERS if "folder" in TRAINERS[name].layouts])
def test_every_trainer_is_given_each_domain_at_its_share_of_the_trainers_unit(runtime, target):
    project = Project(
        domains={"a": shard("a", documents(1, 900, 50, 50)), "b": shard("b", documents(2, 200, 300, 300))}
    )
    build(project, runtime, out="mix", shares={"a": 0.3, "b": 0.7})
    tokenizer = "bytes" if TRAINERS[target].unit == "tokens" else None
    export = export_weights(project, "mix", target, tokenizer=tokenizer, runtime=runtime)
    amounts = {
        name: len(texts) if export.unit == "documents" else sum(len(text) + 1 for text in texts)
        for name, texts in texts_in("mix").items()
    }
    for name, amount in amounts.items():
        assert export.domains[name].weight == pytest.approx(amount / sum(amounts.values()))
        assert target == "folder" or re.search(rf"/mix(\.tokenized)?/{name}", export.text)
