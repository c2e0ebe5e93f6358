"""Find the text bytes of a real run whose size is given in tokens."""

from collections.abc import Mapping
from dataclasses import replace

from mixkit.config import Project
from mixkit.corpus import Listing, load_tokenizer
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Runtime
from mixkit.trainers.counting import bytes_per_token
from mixkit.units import format_size


def with_target_bytes(
    project: Project, listings: Mapping[str, Listing], sizes: Mapping[str, int], runtime: Runtime
) -> Project:
    """Set `target_bytes` from `target_tokens`, at the bytes that a token has in the corpora as they are."""
    settings, tokenizer = project.search, project.trainer.tokenizer
    if not settings.target_tokens:
        return project
    if settings.target_bytes:
        raise MixkitError("target_bytes and target_tokens each give the run's size.", "Keep one of them.")
    if not tokenizer:
        remedy = Message("Give the trainer's, as in ", Setting("tokenizer", "openai-community/gpt2"), ".")
        raise MixkitError("tokens cannot be counted without a tokenizer.", remedy, setting="target_tokens")
    files = {name: listing.files for name, listing in listings.items()}
    each = bytes_per_token(files, load_tokenizer(tokenizer), 0, runtime)
    target = round(
        settings.target_tokens * sum(sizes.values()) / sum(sizes[name] / each[name] for name in sizes)
    )
    runtime.reporter.note(f"{settings.target_tokens:,} tokens are about {format_size(target)} of this text.")
    return replace(project, search=replace(settings, target_bytes=target))
