"""Compare mixkit's topics with TF-IDF and k-means, by their agreement with known labels, and time labelling.

    python evals/topics.py DATA CORPUS [--seeds 3] [--sets pile ...] [--embedder Xenova/all-MiniLM-L6-v2]

Each set is shuffled into unlabelled shards. With `--embedder`, web pages are also held against the k-means
clusters of that model's vectors, which stand in for subjects.
"""

import argparse
import json
import re
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits
from timing import print_table

from mixkit.config import Domain, Trainer
from mixkit.corpus import Strings, list_domains, read
from mixkit.corpus.topics import topic_model
from mixkit.leaks.reworded.embedding import load_embedder
from mixkit.runtime import Runtime

_LONGEST, _EACH_DOMAIN, _LABELS = 20_000, 600, 20


def files_of(path: Path, runtime: Runtime):
    return list_domains({"text": Domain((str(path),))}, Trainer(), runtime)["text"].files


def documents(path: Path) -> list[str]:
    """Read a domain's documents. A large plain file gives one for each batch."""
    with tempfile.TemporaryDirectory() as state, Runtime(state) as runtime:
        batches = (batch for file in files_of(path, runtime) for batch in read(file))
        return [
            batch.data[start : stop - 1].tobytes().decode(errors="ignore")  # a batch may cut a character
            for batch in batches
            for start, stop in pairwise(batch.offsets)
        ]


def pile(options) -> list[tuple[str, str]]:
    return [(path.name, text) for path in sorted(options.data.glob("pile/*")) for text in documents(path)]


def web_pages(options) -> list[tuple[str, str]]:
    texts = [text for name, text in pile(options) if name.startswith(("pile_cc", "wikipedia"))]
    model = load_embedder(options.embedder)
    clusters = KMeans(24, n_init=10, random_state=0).fit_predict([model.embed(text[:1200]) for text in texts])
    return list(zip(map(str, clusters), texts, strict=True))


def domains(options) -> list[tuple[str, str]]:
    found = []
    for folder in sorted(options.corpus.iterdir()):
        parts = [
            text[at : at + _LONGEST] for text in documents(folder) for at in range(0, len(text), _LONGEST)
        ]
        found += [
            (folder.name, parts[at]) for at in np.random.default_rng(0).permutation(len(parts))[:_EACH_DOMAIN]
        ]
    return found


def kernel_sections(options) -> list[tuple[str, str]]:
    """Label `prose` by its folder in the kernel's documentation, which the pages of `web` link to."""
    links = (re.search(r'_sources/([^"]+\.rst\.txt)', page) for page in documents(options.corpus / "web"))
    paths = sorted(Path(link[1]) for link in links if link)
    texts = [path.read_text() for path in sorted((options.corpus / "prose").iterdir())]
    return commonest([(path.parts[0], text) for path, text in zip(paths, texts, strict=True)])


def go_packages(options) -> list[tuple[str, str]]:
    """Label `code` by its package, and take that line out."""
    found = (
        re.split(r"(?m)^package (\w+?)(?:_test)?$", text, maxsplit=1)
        for text in documents(options.corpus / "code")
    )
    return commonest(
        [
            (parts[1], parts[0] + parts[2])
            for parts in found
            if parts[1:] and parts[1] not in ("main", "p", "a", "b")
        ]
    )


def commonest(labelled: list[tuple[str, str]]) -> list[tuple[str, str]]:
    kept = dict(Counter(label for label, _ in labelled).most_common(_LABELS))
    return [(label, text) for label, text in labelled if label in kept]


def tfidf_k_means(texts: list[str], count: int, seeds: int) -> list[np.ndarray]:
    words = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=3, max_features=50_000)
    features = words.fit_transform(texts).astype(np.float32)
    vectors = (
        normalize(TruncatedSVD(100, random_state=seed).fit_transform(features)) for seed in range(seeds)
    )
    return [
        KMeans(count, n_init=10, random_state=seed).fit_predict(each) for seed, each in enumerate(vectors)
    ]


def mixkit_topics(texts: list[str], count: int, seed: int, show: bool) -> tuple[np.ndarray, float, float]:
    """Return the labels, the CPU seconds of the fit, and the megabytes labelled in one."""
    with tempfile.TemporaryDirectory() as folder, Runtime(Path(folder, ".mixkit")) as runtime:
        for number, rows in enumerate(np.array_split(np.arange(len(texts)), 8)):
            lines = (json.dumps({"text": texts[row]}) + "\n" for row in rows)
            Path(folder, f"{number}.jsonl").write_text("".join(lines))
        files, started = files_of(Path(folder), runtime), time.process_time()
        model = topic_model("text", files, count, seed, runtime)
        fit_s = time.process_time() - started
        batches = [Strings(batch.data.copy(), batch.offsets) for file in files for batch in read(file)]
    model.label(batches[0])
    started = time.process_time()
    labels = np.concatenate([model.label(batch) for batch in batches])
    speed = sum(len(batch.data) for batch in batches) / 1e6 / (time.process_time() - started)
    if show:
        print(*model.names)
    return labels, fit_s, speed


def row(name: str, labelled: list[tuple[str, str]], options) -> list[str]:
    order = np.random.default_rng(0).permutation(len(labelled))
    truth, texts = zip(*(labelled[at] for at in order if labelled[at][1].strip()), strict=True)
    count, sizes = len(set(truth)), np.array([len(text.encode()) for text in texts])
    by_bytes = np.repeat(np.arange(len(texts)), np.diff(sizes.cumsum() // 200, prepend=0))
    runs = [mixkit_topics(list(texts), count, seed, options.names) for seed in range(options.seeds)]
    ours, fit_s, speed = zip(*runs, strict=True)
    cells = [name, f"{len(texts):,}", str(count)]
    both = tfidf_k_means(list(texts), count, options.seeds), ours
    for rows in (slice(None), by_bytes):
        for found in both:
            scores = [normalized_mutual_info_score(np.array(truth)[rows], labels[rows]) for labels in found]
            cells.append(f"{np.mean(scores):.3f} ± {np.std(scores):.3f}")
    return [*cells, f"{np.median(fit_s):.1f}", f"{np.median(speed):.0f}"]


def main() -> None:
    sets = {each.__name__: each for each in (pile, web_pages, domains, kernel_sections, go_packages)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sets", nargs="+", choices=sets, default=list(sets))
    parser.add_argument("--embedder")
    parser.add_argument("--names", action="store_true", help="print each fit's names")
    options = parser.parse_args()
    names = [name for name in options.sets if name != "web_pages" or options.embedder]
    scores = [
        f"{method}, NMI by {unit}" for unit in ("documents", "bytes") for method in ("TF-IDF", "mixkit")
    ]
    with threadpool_limits(1):
        rows = (row(name, sets[name](options), options) for name in names)
        print_table(["set", "documents", "topics", *scores, "fit, CPU s", "labels, MB/s"], rows)


if __name__ == "__main__":
    main()
