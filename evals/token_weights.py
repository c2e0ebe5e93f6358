"""The error of exported token weights: python evals/token_weights.py ARM TOKENIZER

The truth is every document of the arm, tokenised, with one token between documents.
"""

import sys
from itertools import pairwise

from timing import print_table

from mixkit import corpus
from mixkit.api.export import export_weights
from mixkit.arms import total_variation
from mixkit.config import Project
from mixkit.corpus.tokenizer import load_tokenizer
from mixkit.gate import verify_mixture


def count_tokens(file, tokenizer):
    tokens = 0
    for batch in corpus.read(file):
        for start, stop in pairwise(batch.offsets):
            text = batch.data[start : stop if file.plain else stop - 1].tobytes().decode(errors="replace")
            tokens += len(tokenizer.encode([text])[0]) - batch.continues
    return tokens


if __name__ == "__main__":
    arm, name = sys.argv[1:]
    exported, tokenizer = (
        export_weights(Project(), arm, "megatron", tokenizer=name).domains,
        load_tokenizer(name),
    )
    files = verify_mixture(arm).verified().domains
    tokens = {domain: sum(count_tokens(file, tokenizer) for file in files[domain]) for domain in files}
    weights = {
        "byte shares, unconverted": {domain: each.share for domain, each in exported.items()},
        "`mixkit export`": {domain: each.weight for domain, each in exported.items()},
    }
    print_table(
        ["weights", "total variation from the true token shares"],
        ([label, f"{total_variation(tokens, weights[label]):.4f}"] for label in weights),
    )
