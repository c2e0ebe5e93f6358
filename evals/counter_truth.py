"""The counter on a real corpus, as a proxy that is cheap enough to run thousands of times."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mixkit.benchmarks.scored_text import task_text
from mixkit.config import Project, Task
from mixkit.corpus import list_domains, read
from mixkit.ngram import model as counter
from mixkit.runtime import Runtime
from mixkit.search.proxies import ScoredText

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

    def run(self, mix, draw):
        parts = []
        for index, (pool, share) in enumerate(zip(self.pools.values(), mix, strict=True)):
            size = round(share * RUN_BYTES)
            order = np.random.default_rng([draw, index]).permutation(len(pool))
            parts.append(pool[order[: size // BLOCK + 1]].ravel()[:size])
        model = counter.train(np.concatenate(parts))
        return np.array([text.bits_per_byte(model.bits(text.data)) for text in self.texts.values()])

    def truth(self, mix):
        """The mean score over the first draws, which no search is given."""
        return float(np.mean([self.run(mix, draw) for draw in range(TRUTH_DRAWS)]))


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
        "held-out text of all domains": Counted(pools, held_out),
        "GSM8K and HumanEval": Counted(pools, benchmarks),
    }
