"""Build a verified arm for each mix that a search tries.

To simulate the real run's repeats, each domain is cut down by the ratio of the two runs' sizes, as in
Levanter's simulated epoching.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from mixkit.arms import DataPool, plan_arm, write_arm
from mixkit.arms.select.chunks import Boundary, Chunking, draw_chunks
from mixkit.arms.select.pool import DomainPool
from mixkit.arms.select.slices import by_file, count_holding, shuffled
from mixkit.config import Arm, Project
from mixkit.errors import Message, Setting
from mixkit.gate import VerifiedArm, verify_mixture
from mixkit.runtime import Runtime
from mixkit.seeds import fingerprint, generator
from mixkit.space import Space
from mixkit.units import count, format_size

_ANY_NUMBER = 1e12
_NAMED = 4
_PASSES = 8  # an arm this many times the corpora's size holds all of any domain that has a fair share
_LEAST_ARM = 200_000
_LEAST_TEXT, _CHUNKS, _FILES = 1024, 128, 16  # of a domain that is scaled down


@dataclass(frozen=True)
class ArmBuilder:
    """Builds the run-sized arms of a search from one pool."""

    pool: DataPool
    runtime: Runtime

    @property
    def project(self) -> Project:
        return self.pool.project

    @property
    def run_bytes(self) -> int:
        """The text that one proxy run reads."""
        return self.project.search.proxy_steps * self.project.trainer.step_bytes

    @property
    def available_bytes(self) -> dict[str, int]:
        return {name: domain.domain_bytes for name, domain in self.pool.domains.items()}

    @property
    def digests(self) -> dict[str, str]:
        """A hash of each domain's text, whatever its files are named."""
        return {
            name: fingerprint(sorted(file.scan.digest for file in domain.files))[:12]
            for name, domain in self.pool.domains.items()
        }

    @property
    def simulates_repeats(self) -> bool:
        """Whether a proxy run repeats each domain as often as the full-scale run will."""
        settings = self.project.search
        is_smaller = self.run_bytes < (settings.target_bytes or 0)
        return settings.simulate_repeats and settings.is_neural and is_smaller and settings.max_epochs > 1

    @property
    def distinct_bytes(self) -> dict[str, int]:
        """The text of each domain that a proxy run may draw on. To simulate repeats, it is scaled down."""
        scale = self.run_bytes / (self.project.search.target_bytes or 1) if self.simulates_repeats else 1
        sizes = self.available_bytes
        return {name: max(round(scale * size), min(size, _LEAST_TEXT)) for name, size in sizes.items()}

    def redrawn(self, seed: int) -> Self:
        """Draw other text for the same shares. The held-out text stays as it is."""
        domains = {
            name: replace(domain, slices=tuple(shuffled(domain.slices, seed, "draw")))
            for name, domain in self.pool.domains.items()
        }
        return replace(
            self, pool=replace(self.pool, project=replace(self.project, seed=seed), domains=domains)
        )

    def arm(
        self, ratio: Mapping[str, float], run_bytes: int, path: Path, for_trainer: bool = False
    ) -> VerifiedArm:
        """Build and verify a run-sized arm of shared pieces, which repeats whatever is too small.

        A run far larger than the corpora reads a smaller arm several times, since each repeat costs links.
        With `for_trainer`, the arm has the layout of the user's trainer. The built-in proxies read folders.
        """
        enough = max(_PASSES * sum(self.available_bytes.values()), _LEAST_ARM)
        settings = Arm(run_bytes=run_bytes // max(run_bytes // enough, 1), max_epochs=_ANY_NUMBER)
        trainer = self.project.trainer if for_trainer else replace(self.project.trainer, name=None)
        cut = {name: self._scaled_down(name) for name in self.repeats(ratio) if self.simulates_repeats}
        pool = replace(
            self.pool, project=replace(self.project, trainer=trainer), domains=self.pool.domains | cut
        )
        write_arm(plan_arm(pool, ratio, settings, self.runtime), path, self.runtime, share_pieces=True)
        return verify_mixture(
            path, project=pool.project, run_bytes=run_bytes, runtime=self.runtime, record=False
        ).verified()

    def _scaled_down(self, name: str) -> DomainPool:
        """Keep a fair sample of a domain, of its `distinct_bytes`."""
        domain, need = self.pool.domains[name], self.distinct_bytes[name]
        size, rng = max(need // _CHUNKS, _LEAST_TEXT // 4), generator(self.project.seed, "repeats", name)
        chunks = draw_chunks(
            domain.slices, need, Chunking(size, size, _FILES), Boundary.WORD, rng, self.runtime
        )
        return replace(
            domain, slices=tuple(by_file(chunks[: count_holding(chunks, need)])), unfetched_bytes=0
        )

    def repeats(self, ratio: Mapping[str, float]) -> dict[str, float]:
        """Count how many times a proxy run reads each domain that it repeats."""
        sizes = self.distinct_bytes
        epochs = {name: share * self.run_bytes / sizes[name] for name, share in ratio.items()}
        return {name: times for name, times in epochs.items() if times > 1}

    def note_repeats(self, space: Space) -> None:
        sizes, run_bytes = self.available_bytes, self.run_bytes
        small = sorted(self.repeats(space.ratio(space.upper)), key=sizes.__getitem__)
        if small and self.simulates_repeats:
            self.runtime.reporter.note("Each proxy run repeats a domain as often as your real run would.")
        elif small:
            each = ", ".join(
                f"{name} ({format_size(sizes[name])}) above a share of {sizes[name] / run_bytes:.2g}"
                for name in small[:_NAMED]
            )
            more = f", and of {count(len(small) - _NAMED, 'larger domain')}" if small[_NAMED:] else ""
            repeats = f"A proxy run reads {format_size(run_bytes)}, so it repeats the text of {each}{more}."
            self.runtime.reporter.note(Message(repeats, " Fewer ", Setting("proxy_steps"), " repeat less."))
