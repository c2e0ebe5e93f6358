"""Say in sentences what a planned or written arm holds, for the terminal and the Markdown manifest."""

from collections.abc import Iterator, Mapping

from mixkit.arms.manifest import Manifest
from mixkit.arms.plan import ArmPlan
from mixkit.arms.write.drops import drop_summary
from mixkit.errors import Message, Setting
from mixkit.units import count, format_size, listed


def headline(arm: ArmPlan | Manifest) -> str:
    """Give the arm's size and form."""
    size = f"{format_size(arm.text_bytes)} of text"
    if not arm.stream:
        files = count(sum(len(domain.files) for domain in arm.domains.values()), "file")
        return f"{size} in {files}, {format_size(arm.copied_bytes) if arm.copied_bytes else 'nothing'} copied"
    if isinstance(arm, ArmPlan):
        return f"{size}, mixed for {arm.trainer.name}"
    if tokens := sum(domain.tokens or 0 for domain in arm.domains.values()):
        size = f"{tokens:,} tokens ({size})"
    shards = count(sum(each.role == "training" for each in arm.shards), "shard")
    return f"{size} in {shards}, mixed for {arm.trainer.name}"


def remarks(arm: ArmPlan | Manifest) -> Iterator[str]:
    """Say what the user may want to change, and which text was dropped, repeated or estimated."""
    if not (arm.stream or arm.settings.run_bytes) and len(arm.domains) > 1 and arm.steady_bytes > 1:
        yield Message(f"{_steadiness(arm)} For a shorter run, give its size with ", Setting("run_bytes"), ".")
    if arm.limited_by:
        limit = f"The size is limited by {arm.limited_by}. For a larger arm, raise "
        yield Message(limit, Setting("max_epochs"), f" from {arm.settings.max_epochs:g}.")
    if arm.settings.after:
        yield "Text that the earlier stages left unused comes first. The epochs count all stages."
    if partial := [
        f"{name} ~{format_size(domain.available_bytes)}"
        for name, domain in arm.domains.items()
        if domain.unfetched_bytes
    ]:
        yield f"These domains' sizes and epochs are estimates from the fetched files: {listed(partial)}."
    yield from drop_summary(arm.domains)
    yield from _duplicates(arm)
    if held := sum(
        span.size for domain in arm.domains.values() for each in domain.held_out for span in each.spans
    ):
        shards = arm.shards if isinstance(arm, Manifest) else ()
        place = "".join(f", in {each.path}" for each in shards if each.role == "validation")
        how = "" if place else Message(" ", Setting("held_out", "DIR"), " writes it out.")
        yield Message(f"Held out {format_size(held)} for validation{place}.", how)


def provenance(arm: Manifest) -> Iterator[str]:
    """Say how the arm was made, which calls for no action."""
    yield f"Shares: {arm.settings.pricing}. Seed: {arm.seed}."
    if run := arm.settings.run_bytes:
        yield f"It was built for a run of {format_size(run)}."
    if arm.stream or run:
        yield _steadiness(arm)
    if objects := [each for domain in arm.domains.values() for each in domain.objects]:
        size = format_size(sum(each.size for each in objects))
        yield f"It draws on {count(len(objects), 'remote file')} of {size}."


def _steadiness(arm: ArmPlan | Manifest) -> str:
    if 1 < arm.steady_bytes < arm.text_bytes:
        return f"The shares hold once a run has read {format_size(arm.steady_bytes)}."
    return "The shares hold over whole epochs."


def _duplicates(arm: ArmPlan | Manifest) -> Iterator[str]:
    counts = {name: domain.duplicates for name, domain in arm.domains.items()}
    about = "" if all(each.exact for each in counts.values()) else "about "

    def by_domain(sizes: Mapping[str, int]) -> str:
        largest = sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name])
        return listed([f"{format_size(sizes[name])} of {name}" for name in largest])

    if dropped := by_domain({name: each.dropped_bytes or 0 for name, each in counts.items()}):
        yield f"Dropped exact duplicates: {dropped}."
    repeated = {name: each.repeated_bytes for name, each in counts.items()}
    remedy = Message(" ", Setting("duplicates", "drop"), " removes them.")
    if size := sum(repeated.values()):
        share = f"{about}{size / arm.text_bytes:.1%}" if size >= arm.text_bytes / 1000 else "under 0.1%"
        yield Message(f"Exact duplicates are {share} of the arm: {by_domain(repeated)}.", remedy)
    elif arm.stream and (kept := by_domain({name: each.kept_bytes for name, each in counts.items()})):
        yield Message(f"It draws on text with exact duplicates: {kept}.", remedy)
