"""The counter on a real corpus, as a proxy that is cheap enough to run thousands of times."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mixkit.benchmarks.scored_text import task_text
from mixkit.compare.bounds import allowed_mixes
from mixkit.config import Project, Task
from mixkit.corpus import list_domains, read
from mixkit.experts import estimate_losses
from mixkit.ngram import model as counter
from mixkit.runtime import Runtime
from mixkit.search.proxies import ScoredText
from mixkit.search.proxies.scoring import for_choosing, score
from mixkit.search.samplers.bayesian import BayesianSampler
from mixkit.search.surrogates import Surrogate
from mixkit.seeds import fingerprint
from mixkit.stored import write_text

BLOCK = 1024
RUN_BYTES = 300_000
SCORED_BYTES = 16_384
HELD_BLOCKS = 128
TRUTH_DRAWS = 4


@dataclass(frozen=True, eq=False)
class Counted:
    """Runs on one objective. A draw is one shuffle of each domain's blocks, which makes runs noisy."""

    pools: dict[str, np.ndarray]
    texts: dict[str, ScoredText]
    runtime: Runtime

    def model(self, mix, draw):
        parts = []
        for index, (pool, share) in enumerate(zip(self.pools.values(), mix, strict=True)):
            size = round(share * RUN_BYTES)
            order = np.random.default_rng([draw, index]).permutation(len(pool))
            parts.append(pool[order[: size // BLOCK + 1]].ravel()[:size])
        return counter.train(np.concatenate(parts))

    def metrics(self, mix, draw):
        model = self.model(mix, draw)
        return score(self.texts, {}, lambda text: model.bits(text.data))

    def run(self, mix, draw):
        model = self.model(mix, draw)
        return np.array([text.bits_per_byte(model.bits(text.data)) for text in self.texts.values()])

    def truth(self, mix, draws=TRUTH_DRAWS):
        """The mean score over the first draws, which no search is given."""
        return float(np.mean([self.run(mix, draw) for draw in range(draws)]))

    def sampler(self, seed):
        """Make the sampler of `mixkit search`. Its estimate is given only the pools' and tasks' text."""
        runtime = self.runtime
        folder = (
            runtime.state.parent / "pools" / fingerprint([pool[0].tolist() for pool in self.pools.values()])
        )
        for name, pool in self.pools.items():
            if not (folder / f"{name}.txt").exists():
                write_text(folder / f"{name}.txt", pool.tobytes().decode(errors="ignore").replace("\0", ""))
        project = Project(domains={name: folder / f"{name}.txt" for name in self.pools})
        listings = list_domains(project.domains, project.trainer, runtime)
        texts = {name: for_choosing(text) for name, text in self.texts.items()}
        estimate = estimate_losses(listings, texts, None, [], seed, runtime)
        space = allowed_mixes(project.search, {name: pool.size for name, pool in self.pools.items()})
        own = {name: name for name in self.texts if name in self.pools}
        return BayesianSampler(
            space, seed, Surrogate(own_domains=own, estimate=estimate), proxy_is_counter=True
        )


def objectives(corpus: Path, tasks: Path, runtime: Runtime) -> dict[str, Counted]:
    """Each folder of `corpus` is a domain."""
    project = Project(domains={folder.name: str(folder) for folder in sorted(corpus.iterdir())})
    pools, held_out = {}, {}
    for name, listing in list_domains(project.domains, project.trainer, runtime).items():
        text = np.concatenate([np.array(batch.data) for file in listing.files for batch in read(file)])
        blocks = np.random.default_rng(0).permutation(text[: len(text) // BLOCK * BLOCK].reshape(-1, BLOCK))
        held, pools[name] = (
            blocks[:HELD_BLOCKS, : SCORED_BYTES // HELD_BLOCKS],
            blocks[HELD_BLOCKS:4000].copy(),
        )
        held_out[name] = ScoredText(held.tobytes(), np.ones(held.size, bool))
    benchmarks = {}
    for name, file in (("gsm8k", "gsm8k_test.jsonl"), ("humaneval", "HumanEval.jsonl.gz")):
        whole = task_text(name, Task(path=str(tasks / file)), runtime)
        benchmarks[name] = ScoredText(whole.data[: 5 * SCORED_BYTES], whole.mask[: 5 * SCORED_BYTES])
    return {
        "held-out text of all domains": Counted(pools, held_out, runtime),
        "GSM8K and HumanEval": Counted(pools, benchmarks, runtime),
    }
