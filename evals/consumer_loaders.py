"""Read an export with a real trainer's parser and loader, for consumers.py. mixkit is not imported.

    python evals/consumer_loaders.py FUNCTION EXPORT OUT

Each function takes what was printed, and gives the text or the token ids that it read, by part.
"""

import argparse
import os
import pickle
import shlex
import sys
from pathlib import Path

import numpy as np

LENGTH, BATCH = 256, 256
END_OF_TEXT = 50256


def run(program):
    names = {}
    exec(program, names)
    return names


def joined(rows):
    return "\n".join(row["text"] for row in rows)


def ids_of(dataset, key, indices=None):
    return np.concatenate(
        [np.asarray(dataset[int(at)][key]) for at in indices or range(len(dataset))]
    ).tolist()


def datasets_cached(program):
    return {"run": joined(run(program)["mixture"])}


def datasets_streaming(program):
    names = run(program.replace("OPTIONS = {}", "OPTIONS = {'streaming': True}"))
    assert type(names["mixture"]).__name__ == "IterableDataset"
    parts = {"run": "mixture", "validation": "validation"}
    return {part: joined(names[name]) for part, name in parts.items() if name in names}


def datasets_by_node(program):
    from datasets.distributed import split_dataset_by_node

    mixture = run(program)["mixture"]
    return {f"rank {rank}": joined(split_dataset_by_node(mixture, rank, 2)) for rank in range(2)}


def datatrove_text(program):
    return {"run": "\n".join(document.text for reader in run(program)["readers"] for document in reader())}


def datatrove_tokens(config):
    """Read each stage with the class that nanotron wraps, up to the step at which the next begins."""
    import yaml
    from datatrove.utils.dataset import DatatroveFolderDataset

    stages, parts = yaml.safe_load(config)["data_stages"], {}
    starts = [stage["start_training_step"] for stage in stages]
    for number, stage in enumerate(stages, 1):
        given = stage["data"]["dataset"]
        [folder] = given["dataset_folder"]
        for path in Path(folder).glob("*.metadata"):
            assert (
                path.read_text().split("\n")[0] == f"{given['tokenizer_name']}|{given['token_size_in_bytes']}"
            )
        windows = DatatroveFolderDataset(folder, LENGTH - 1, token_size=given["token_size_in_bytes"])
        count = (starts[number] - starts[number - 1]) * BATCH if starts[number:] else len(windows)
        assert len(windows) - BATCH <= count <= len(windows)
        parts[f"stage {number}" if stages[1:] else "run"] = ids_of(windows, "input_ids", range(count))
    return parts


def _megatron_datasets(sizes, **blend):
    from megatron.core.datasets.blended_megatron_dataset_builder import BlendedMegatronDatasetBuilder
    from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig
    from megatron.core.tokenizers import MegatronTokenizer

    tokenizer = MegatronTokenizer.from_pretrained(metadata_path={"library": "null"}, vocab_size=END_OF_TEXT)
    plain = dict.fromkeys(["reset_position_ids", "reset_attention_mask", "eod_mask_loss"], False)
    config = GPTDatasetConfig(0, LENGTH, tokenizer=tokenizer, create_attention_mask=False, **plain, **blend)
    return BlendedMegatronDatasetBuilder(GPTDataset, sizes, lambda: True, config).build()


def _megatron_flags(words):
    parser = argparse.ArgumentParser()
    for split in ("train", "valid"):
        parser.add_argument(f"--{split}-data-path", nargs="*")
    parser.add_argument("--data-cache-path")
    return parser.parse_known_args(shlex.split(words))[0]


def megatron_blend(words):
    import torch
    from megatron.core.datasets.indexed_dataset import IndexedDatasetBuilder
    from megatron.core.datasets.utils import get_blend_from_list

    blend, total = get_blend_from_list(words.split()), 0
    for prefix in blend[0]:
        ids = np.fromfile(prefix.removesuffix("_text_document") + "/0.npy", np.uint16)
        builder, total = IndexedDatasetBuilder(f"{prefix}.bin", np.uint16), total + len(ids)
        for document in np.split(ids, np.flatnonzero(ids == END_OF_TEXT)[:-1] + 1):
            builder.add_document(torch.tensor(document.astype(np.int32)), [len(document)])
        builder.finalize(f"{prefix}.idx")
    training, _, _ = _megatron_datasets([total // LENGTH // 2, 0, 0], blend=blend, split="1,0,0")
    return {"run": ids_of(training, "tokens")}


def megatron_in_order(words):
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    flags, parts = _megatron_flags(words), {}
    for part, [prefix] in {"run": flags.train_data_path, "validation": flags.valid_data_path}.items():
        documents = IndexedDataset(prefix)
        assert all(documents[index][-1] == END_OF_TEXT for index in range(len(documents)))
        parts[part] = np.concatenate(documents[:]).tolist()
    return parts


def megatron_samples(words):
    from megatron.core.datasets.utils import get_blend_from_list

    flags = _megatron_flags(words)
    blends = [*map(get_blend_from_list, (flags.train_data_path, flags.valid_data_path)), None]
    folder = os.path.dirname(flags.train_data_path[0])
    before = os.listdir(folder)
    training, held_out, _ = _megatron_datasets(
        [None] * 3, blend_per_split=blends, path_to_cache=flags.data_cache_path
    )
    assert os.listdir(folder) == before, "Megatron wrote into the arm"
    return {"run": ids_of(training, "tokens"), "validation": ids_of(held_out, "tokens")}


def olmo_mixture(config):
    import yaml
    from olmo_core.data import NumpyFSLDatasetConfig, TokenizerConfig
    from olmo_core.data.source_mixture import SourceMixtureDatasetConfig, SourceMixtureList

    sources = SourceMixtureList.from_dict(yaml.safe_load(config))
    total = sum(os.path.getsize(path) // 2 for source in sources.sources for path in source.resolved_paths)
    mixture = SourceMixtureDatasetConfig(sources, int(total * 0.9), LENGTH * BATCH, render_tables=False)
    dataset = NumpyFSLDatasetConfig.from_src_mix(
        mixture, tokenizer=TokenizerConfig.gpt2(), sequence_length=LENGTH, work_dir="olmo"
    ).build()
    dataset.prepare()
    shuffled = np.random.default_rng(0).permutation(len(dataset)).tolist()  # as its data loader does
    return {"run": ids_of(dataset, "input_ids", shuffled)}


def olmo_in_order(config):
    import yaml
    from olmo_core.data import NumpyFSLDatasetConfig

    parts = {}
    for key, given in yaml.safe_load(config).items():
        dataset = NumpyFSLDatasetConfig.from_dict({**given, "sequence_length": LENGTH}).build()
        dataset.prepare()
        parts["run" if key == "dataset" else key] = ids_of(dataset, "input_ids")
    return parts


def mosaic_streams(config):
    import yaml
    from streaming import MDSWriter, Stream, StreamingDataset

    streams = yaml.safe_load(config)["streams"].values()
    for stream in streams:
        ids = np.fromfile(f"{stream['local']}/0.npy", np.uint16)
        with MDSWriter(out=f"{stream['local']}/train", columns={"tokens": "ndarray"}) as writer:
            for sample in ids[: len(ids) // LENGTH * LENGTH].reshape(-1, LENGTH):
                writer.write({"tokens": sample})
    given = [Stream(**stream, split="train") for stream in streams]
    dataset = StreamingDataset(streams=given, shuffle=True, batch_size=BATCH)
    return {"run": np.concatenate([sample["tokens"] for sample in dataset]).tolist()}


def levanter_mixture(config):
    """Use Levanter's parser, file reader, tokenizer and mixture, with the tokens kept in memory."""
    import draccus
    import jax
    from levanter.data.dataset import ListAsyncDataset
    from levanter.data.mixture import MixtureDataset, rescale_mixture_schedule_for_batch_schedule
    from levanter.data.text.datasets import LmDataConfig
    from levanter.schedule import BatchSchedule
    from yaml import safe_load

    data = draccus.decode(LmDataConfig, safe_load(config)["data"])

    def sequences(component, split):
        source = component.source.get_shard_source(split)
        rows = [row for shard in source.shard_names for row in source.open_shard(shard)] if source else []
        encoded = component.format.build_preprocessor(data.the_tokenizer)(rows) if rows else []
        ids = [each for row in encoded for each in row["input_ids"]]
        assert ids.count(END_OF_TEXT) >= len(rows)
        return [ids[start : start + LENGTH] for start in range(0, len(ids) - LENGTH, LENGTH)]

    training = {name: sequences(component, "train") for name, component in data.components.items()}
    is_staged = isinstance(data.train_weights, list)
    stages = data.train_weights if is_staged else [(0, data.train_weights)]
    stages = rescale_mixture_schedule_for_batch_schedule(stages, BatchSchedule(BATCH))
    sources = {name: ListAsyncDataset(each) for name, each in training.items()}
    mixture = MixtureDataset(
        sources, stages, data.mixture_block_size, key=jax.random.PRNGKey(0)
    ).as_sync_dataset()
    parts = {}
    for number, (start, weights) in enumerate(stages, 1):
        held = sum(len(training[name]) for name in weights)
        stop = stages[number][0] if stages[number:] else start + held
        assert 0.9 * held < stop - start < 1.01 * held
        read = mixture.get_batch(list(range(start, stop)))
        parts[f"stage {number}" if is_staged else "run"] = np.concatenate(read).tolist()
    if held_out := [
        each for component in data.components.values() for each in sequences(component, "validation")
    ]:
        parts["validation"] = np.concatenate(held_out).tolist()
    return parts


if __name__ == "__main__":
    function, export, out = sys.argv[1:]
    Path(out).write_bytes(pickle.dumps(globals()[function](Path(export).read_text())))
