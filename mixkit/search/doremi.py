"""Choose a search's mix by DoReMi: build and verify its two arms, and run it on a worker.

The reference model trains on shares by size. The learned weights are then moved within the user's bounds.
"""

from collections.abc import Sequence
from pathlib import Path

from mixkit.compare.baselines import simple_baselines
from mixkit.errors import Message, MixkitError, Setting
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.proxies import Proxy, log_path, run_proxy
from mixkit.search.report import RunRecord
from mixkit.space import Array, Space


def doremi_mix(
    builder: ArmBuilder, proxy: Proxy, space: Space, records: Sequence[RunRecord], folder: Path
) -> Array:
    """Give the allowed mix nearest to DoReMi's weights. A resumed search takes it from its `records`."""
    from mixkit.search.proxies.doremi import DoReMi
    from mixkit.search.proxies.transformer import TransformerProxy

    assert isinstance(proxy, TransformerProxy)
    for record in (record for record in records if record.source == "confirm"):
        return space.mix(record.ratio)
    project, runtime, count = builder.project, builder.runtime, len(space.domains)
    if proxy.step_bytes < count * proxy.context:
        cause = f"A step of DoReMi holds a sequence of {proxy.context} bytes from each of {count} domains."
        raise MixkitError(cause, Message("Give ", Setting("step_bytes", count * proxy.context), " or more."))
    by_size = space.drop_tiny_shares(simple_baselines(project.search, builder.available_bytes)["by size"])
    reference, equal = (
        builder.arm(ratio, builder.run_bytes, folder / name)
        for name, ratio in (
            ("reference", space.ratio(by_size)),
            ("equal", dict.fromkeys(space.domains, 1 / count)),
        )
    )
    runtime.reporter.note(f"DoReMi trains two models. Its log is {log_path(folder)}.")
    with runtime.reporter.progress("Training DoReMi's two models", 0):
        found = run_proxy(
            DoReMi(proxy, reference), equal, project.search.proxy_steps, project.seed, folder, runtime
        )
    return space.drop_tiny_shares(
        space.project(space.mix({name: each.value for name, each in found.items()}))
    )
