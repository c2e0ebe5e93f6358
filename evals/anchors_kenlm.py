"""Anchors beside KenLM on the same windows: agreement, CPU time a window, and wall time in all.

    python evals/anchors_kenlm.py KENLM_BIN DOMAIN_FOLDER...

KenLM gets each window ready-made as one line of byte values, so reading and decoding cost it nothing.
"""

import argparse
import math
import re
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import MIXKIT, measure, print_table

from mixkit.anchors import AnchorProtocol
from mixkit.anchors.placement import DomainText, read_texts
from mixkit.anchors.sampling import WindowRequest
from mixkit.anchors.windows import fit, score, split
from mixkit.config import AnchorSettings, Domain, Trainer
from mixkit.corpus import list_domains, size_domains
from mixkit.runtime import Runtime

PROTOCOL = AnchorProtocol(**vars(AnchorSettings()), seed=0)
CORES = 2
REPEATS = 3


def windows_of(folder: Path, runtime: Runtime) -> list[bytes]:
    listings = list_domains({"domain": Domain((str(folder),))}, Trainer(), runtime)
    layout = DomainText.of(listings["domain"].files, size_domains(listings, runtime)["domain"])
    return [
        text
        for visit in WindowRequest(layout, PROTOCOL.window).window_groups(PROTOCOL)
        for text in read_texts(visit)
    ]


def by_mixkit(text: bytes) -> tuple[float, float]:
    """The window's BPB, and the median CPU seconds to count and score it."""
    counted, scored = split(text)
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        bpb = score(fit(counted, PROTOCOL), scored, PROTOCOL).bpb
        times.append(time.process_time() - started)
    return bpb, statistics.median(times)


def prepare_for_kenlm(text: bytes, folder: Path) -> Path:
    folder.mkdir()
    for name, part in zip(("counted", "scored"), split(text), strict=True):
        (folder / name).write_text(" ".join(map(str, part)) + "\n")
    return folder


def by_kenlm(folder: Path, programs: Path) -> tuple[float, float]:
    """The same. A small sort buffer is KenLM's fastest setting at this size."""
    cost = measure(
        f"'{programs}/lmplz' -o 5 --discount_fallback -S 100M -T . < counted > model.arpa && "
        f"'{programs}/query' -v summary model.arpa < scored > summary",
        cwd=folder,
    )
    perplexity = re.findall(r"including OOVs:\s+(\S+)", (folder / "summary").read_text())[0]
    return math.log2(float(perplexity)), cost.cpu_s


def whole_command(folders: list[Path], scratch: Path) -> float:
    """Median wall seconds, each time with nothing saved."""
    corpora = [f"--corpus={folder.name}={folder}" for folder in folders]
    command = [*MIXKIT, "anchors", *corpora, f"--jobs={CORES}"]
    return statistics.median(
        measure(command, cwd=Path(tempfile.mkdtemp(dir=scratch))).wall_s for _ in range(REPEATS)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kenlm", type=lambda typed: Path(typed).absolute())
    parser.add_argument("domains", type=lambda typed: Path(typed).absolute(), nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Runtime(name) as runtime:
        scratch = Path(name)
        texts = [(folder.name, text) for folder in arguments.domains for text in windows_of(folder, runtime)]
        ours = [by_mixkit(text) for _, text in texts]
        prepared = [prepare_for_kenlm(text, scratch / str(index)) for index, (_, text) in enumerate(texts)]
        started = time.perf_counter()
        with ThreadPoolExecutor(CORES) as pool:
            theirs = list(pool.map(lambda folder: by_kenlm(folder, arguments.kenlm), prepared))
        kenlm_s = time.perf_counter() - started
        mixkit_s = whole_command(arguments.domains, scratch)
    rows = []
    for folder in arguments.domains:
        pairs = [(a, b) for (name, _), a, b in zip(texts, ours, theirs, strict=True) if name == folder.name]
        our_ms, their_ms = (1000 * statistics.mean(pair[side][1] for pair in pairs) for side in (0, 1))
        gaps = [abs(a[0] - b[0]) for a, b in pairs]
        agreement = [f"{sum(gap <= 0.005 for gap in gaps)} of {len(gaps)}", f"{max(gaps):.4f}"]
        rows.append([folder.name, *agreement, f"{our_ms:.0f}", f"{their_ms:.0f}", f"{their_ms / our_ms:.1f}"])
    print_table(["domain", "within 0.005 BPB", "largest gap", "mixkit CPU ms", "KenLM CPU ms", "ratio"], rows)
    print_table(
        ["windows", "`mixkit anchors` s", "KenLM s", "ratio"],
        [[len(texts), f"{mixkit_s:.2f}", f"{kenlm_s:.2f}", f"{kenlm_s / mixkit_s:.1f}"]],
    )


if __name__ == "__main__":
    main()
