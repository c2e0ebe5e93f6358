"""Turn a task into the text that a model is scored on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixkit.benchmarks.task_files import read_task
from mixkit.config import Task
from mixkit.runtime import Runtime
from mixkit.units import count, format_size, listed


@dataclass(frozen=True, eq=False)
class ScoredText:
    """Text that a model is scored on. Bytes outside the mask, such as prompts, are only context."""

    data: bytes
    mask: NDArray[np.bool_]

    def bits_per_byte(self, bits: NDArray[np.floating]) -> float:
        """Average the counted bytes' code lengths, given those of all bytes."""
        return float(bits[self.mask].mean(dtype=np.float64))


def task_text(name: str, task: Task, runtime: Runtime) -> ScoredText:
    """Lay a task's items end to end, with only the answers marked for scoring."""
    read = read_task(name, task, runtime.state)
    items, total, unanswered = read.pairs, read.total, read.unanswered
    parts = [part for prompt, answer in items for part in _parts(prompt, answer)]
    is_answer = np.tile([False, True, False], len(items))
    text = ScoredText(b"".join(parts), np.repeat(is_answer, [len(part) for part in parts]))
    scored = f"{len(items):,}" + (f" of {total:,}" if total > len(items) else "")
    skipped = f"; {count(unanswered, 'row')} without one skipped" if unanswered else ""
    skipped += f"; no answers in {listed(read.skipped_files)}" if read.skipped_files else ""
    runtime.reporter.note(f"Task {name}: scoring {scored} answers ({format_size(text.mask.sum())}){skipped}.")
    return text


def _parts(prompt: str, answer: str) -> list[bytes]:
    """An item's bytes: the prompt, the answer that is scored, and the gap before the next item."""
    gap = "\n" if prompt and not (prompt[-1].isspace() or answer[0].isspace()) else ""
    return [part.encode(errors="surrogatepass") for part in (prompt + gap, answer, "\n\n")]
