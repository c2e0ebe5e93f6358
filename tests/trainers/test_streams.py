"""Exports of streams and of stages, followed as each trainer would follow them."""

import glob
import shlex
import subprocess
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from mixkit.api.export import export_weights
from mixkit.config import Project, override
from mixkit.errors import GateFailed, MixkitError
from mixkit.trainer_names import TrainerName
from mixkit.trainers import TRAINERS
from tests.arms.corpora import build, project_of, read, snapshot, texts_in

yaml = pytest.importorskip("yaml")
ARM = "an arm's [tree]"


def built(layout, tokenizer="bytes", out=ARM, **settings):
    project = project_of(files=3, count=1500, trainer={"name": layout, "tokenizer": tokenizer})
    return build(project, out=out, shares={"a": 0.7, "b": 0.3}, **settings)


def exported(*arguments, arm=ARM, **options):
    """Export with no configuration, so that all must come from the arm."""
    return export_weights(Project(), arm, *arguments, **options)


def after_shell(commands, then):
    done = subprocess.run(["bash", "-ec", f"{commands}\n{commands}\n{then}"], capture_output=True, check=True)
    return done.stdout.decode().splitlines()


def test_every_layout_has_a_trainer_of_its_name():
    assert all(TRAINERS[name].layouts[0] == name for name in get_args(TrainerName))


def test_nanochat_finds_the_shards_in_its_base_folder():
    built("nanochat", None)
    before = snapshot(ARM)
    for folder in ("base_data", "base_data_climbmix"):
        assert after_shell(exported().text, f'ls "$NANOCHAT_BASE_DIR/{folder}/"') == sorted(before)
    assert snapshot(ARM) == before


def test_litgpt_keeps_its_tokens_outside_the_arm_and_apart_for_each_build():
    folders = set()
    for size in (200_000, 300_000):
        built("litgpt", None, size=size)
        *flags, folder = after_shell(exported().text, 'printf "%s\\n" "${litgpt_data[@]}"')
        assert flags == ["--data", "TextFiles", "--data.train_data_path"]
        assert {path.name: path.read_bytes() for path in Path(folder).iterdir()} == snapshot(ARM)
        folders.add(Path(folder).resolve())
    assert len(folders - {Path(ARM).resolve()}) == 2


def test_nanogpt_is_given_the_folder_and_the_true_count_of_tokens():
    built("nanogpt")
    export = exported()
    [argument] = shlex.split(export.text)
    ids = np.fromfile(Path("data", argument.removeprefix("--dataset="), "train.bin"), np.uint16)
    assert f"{len(ids):,} tokens as uint16" in export.notes[0]
    assert export.domains["a"].weight == pytest.approx(0.7, abs=0.002)


def test_modded_nanogpts_patterns_find_each_split_and_ask_for_no_more_than_there_is():
    built("modded-nanogpt")
    names = {}
    exec(exported().text, names)
    training, [validation] = glob.glob(names["train_files"]), glob.glob(names["val_files"])
    assert sorted(Path(path).name for path in [*training, validation]) == sorted(snapshot(ARM))
    assert names["val_tokens"] < np.fromfile(validation, np.int32, 3)[2] <= 2 * names["val_tokens"]


def test_megatron_is_given_both_prefixes_and_a_cache_that_moves_with_the_content():
    caches = set()
    for size in (200_000, 300_000):
        built("megatron", size=size)
        words = shlex.split(exported().text)
        flags = dict(zip(words[::2], words[1::2], strict=True))
        files = [
            flags[f"--{split}-data-path"] + end for split in ("train", "valid") for end in (".bin", ".idx")
        ]
        assert files == sorted(map(str, Path(ARM).resolve().iterdir()))
        caches.add(flags["--data-cache-path"])
    assert len(caches) == 2
    assert not any(Path(cache).is_relative_to(Path(ARM).resolve()) for cache in caches)


def test_olmo_core_is_told_the_width_and_the_token_that_ends_each_document():
    manifest = built("olmo-core")
    config = yaml.safe_load(exported().text)
    dataset = config["dataset"]
    ids = np.concatenate([np.fromfile(path, dataset["dtype"]) for path in dataset["paths"]])
    documents = sum(domain.documents for domain in manifest.domains.values())
    assert np.count_nonzero(ids == dataset["tokenizer"]["eos_token_id"]) == documents
    assert [Path(path).parent.name for path in config["validation"]["paths"]] == ["val"]


def test_levanter_does_not_train_on_nanochats_validation_shard():
    built("nanochat", None)
    [component] = yaml.safe_load(exported("levanter", tokenizer="bytes").text)["data"]["components"].values()
    urls = [component["source"][f"{split}_urls"] for split in ("train", "validation")]
    *training, validation = sorted(map(str, Path(ARM).resolve().iterdir()))
    assert [[path for url in each for path in glob.glob(url)] for each in urls] == [training, [validation]]


@pytest.mark.parametrize(
    ("layout", "target"),
    [("nanogpt", "megatron"), ("stream", "nanochat"), ("nanochat", "folder"), ("olmo-core", "datasets")],
)
def test_a_layout_that_the_trainer_would_misread_is_refused(cli, layout, target):
    built(layout)
    result = cli("export", ARM, "--to", target)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"--for {TRAINERS[target].layouts[0]}" in " ".join(result.stderr.split())


def test_another_tokenizer_than_the_arms_is_refused(tokenizer):
    built("nanogpt")
    with pytest.raises(MixkitError, match="tokenizer"):
        exported(tokenizer=tokenizer)


@pytest.mark.parametrize("layout", ["nanotron", "folder"])
def test_nanotrons_stages_start_where_the_earlier_ones_tokens_end(cli, layout):
    built(layout, out="pretrain", size=200_000)
    built(layout, out="middle", size=100_000, after="pretrain")
    built(layout, out="anneal", size=50_000, after="middle")
    flags = ["export", "anneal", "--to", "nanotron", "--tokenizer", "bytes", "--tokenized", "/data"]
    stages = yaml.safe_load(cli(*flags, "--step-tokens", "7k").stdout)["data_stages"]

    assert [(each["name"], each["start_training_step"]) for each in stages] == [
        ("pretrain", 1), ("middle", 29), ("anneal", 43),
    ]  # fmt: skip
    for stage in stages:
        assert f"/{stage['name']}/" in stage["data"]["dataset"]["dataset_folder"][0]
    assert "--step-tokens" in cli(*flags).stderr
    next(path for path in Path("pretrain").glob("*/*")).unlink()
    with pytest.raises(GateFailed, match="pretrain"):
        exported("nanotron", arm="anneal", tokenizer="bytes", step_tokens=7000)


@pytest.mark.parametrize("layout", ["stream", "folder"])
def test_levanters_stages_start_on_a_block_and_read_their_own_files(layout):
    project = project_of(files=3, count=1500, trainer={"name": layout, "tokenizer": "bytes"})
    build(project, out="pretrain", size=300_000, shares={"a": 0.7, "b": 0.3})
    build(override(project, seed=1), out="anneal", size=100_000, shares={"b": 1}, after="pretrain")
    with pytest.raises(MixkitError, match=r"only every 2,048 steps.*Give sequence_length"):
        exported("levanter", arm="anneal", step_tokens=256)
    data = yaml.safe_load(exported("levanter", arm="anneal", step_tokens=256, sequence_length=4).text)["data"]
    (first, before), (second, after) = data["train_weights"]

    def texts(weights):
        urls = [url for name in weights for url in data["components"][name]["source"]["train_urls"]]
        return {text for url in urls for path in glob.glob(url) for text in read(Path(path))}

    assert (first, second * 64 % data["mixture_block_size"]) == (0, 0)
    assert 0.95 * 300_000 < second * 256 <= 300_000
    assert sum(before.values()) == sum(after.values()) == 1
    assert texts(after)
    assert texts(before).isdisjoint(texts(after))
    if layout == "folder":
        assert texts(after) == set(texts_in("anneal")["b"])
        assert list(before.values()) == pytest.approx([0.7, 0.3], abs=0.002)
