"""Work out which mixes a search or an estimate may choose, given the bytes that each domain has."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from mixkit.config import SearchSettings
from mixkit.errors import Message, MixkitError, Setting
from mixkit.experts.discount import RepeatDiscount
from mixkit.space import Space
from mixkit.units import format_size, listed


def allowed_mixes(
    settings: SearchSettings, available: Mapping[str, int], tiny_labels: Iterable[str] = ()
) -> Space:
    """Bound the shares as the settings state, and give every other domain the default floor.

    Tiny labels, the `tiny_labels`, get none: it would shrink the arm to their size.
    """
    return stated_bounds(settings, available).with_default_floor(
        settings.default_floor, exempt={*settings.floor, *tiny_labels}
    )


def repeat_discount(
    settings: SearchSettings, available: Mapping[str, int], earlier: Mapping[str, int] | None = None
) -> RepeatDiscount | None:
    """Make the discount for the full-scale run after stages that read `earlier`, unless nothing repeats."""
    if not settings.target_bytes or settings.max_epochs <= 1:
        return None
    one_epoch = np.maximum(list(available.values()), 1) / settings.target_bytes
    read = np.array([(earlier or {}).get(name, 0) for name in available]) / settings.target_bytes
    return RepeatDiscount(one_epoch, read) if (one_epoch - read).min() < 1 else None


def left_after(
    settings: SearchSettings, available: Mapping[str, int], earlier: Mapping[str, int]
) -> dict[str, int]:
    """Shrink each domain so that `max_epochs` of it is what stages that read `earlier` bytes have left."""
    return {
        name: max(size - math.ceil(earlier.get(name, 0) / settings.max_epochs), 0)
        for name, size in available.items()
    }


def epochs_of(
    ratio: Mapping[str, float], settings: SearchSettings, available: Mapping[str, int]
) -> dict[str, float]:
    """Count how many times the full-scale run reads each domain. Empty where its size is not known."""
    target = settings.target_bytes
    return {name: share * target / max(available[name], 1) for name, share in ratio.items()} if target else {}


def stated_bounds(settings: SearchSettings, available: Mapping[str, int]) -> Space:
    """Bound the shares by the user's floors, caps and pins, and by what the full-scale run can be given."""
    space = Space.within(list(available), settings.floor, settings.cap, settings.pin)
    if not settings.target_bytes:
        return space
    most = {name: settings.max_epochs * size / settings.target_bytes for name, size in available.items()}
    caps = {name: min(share, settings.cap.get(name, 1.0)) for name, share in most.items()}
    if round(sum(most.values()), 9) < 1:
        raise _too_large(settings, sum(most.values()), sum(available.values()))
    try:
        return Space.within(list(available), settings.floor, caps, settings.pin)
    except MixkitError as error:
        held = listed(
            [f"{name} to {most[name]:.4g}" for name in sorted(most, key=most.__getitem__) if most[name] < 1]
        )
        limit = (
            f"A run of {format_size(settings.target_bytes)} that reads no text more than "
            f"{settings.max_epochs:g} times holds {held}. The corpora have "
            f"{format_size(sum(available.values()))}."
        )
        size = Setting("target_tokens" if settings.target_tokens else "target_bytes")
        remedy = Message("Raise ", Setting("max_epochs"), ", or lower ", size, ".")
        raise MixkitError(Message(error.message, "\n", limit), remedy) from None


def _too_large(settings: SearchSettings, filled: float, available: int) -> MixkitError:
    """Word the refusal of a run of which all the domains can fill only this part."""
    unit, size = "target_bytes", settings.target_bytes or 0
    cause = (
        f"A run of {format_size(size)} is too large: the domains have {format_size(available)} to give, "
        f"and max_epochs is {settings.max_epochs:g}."
    )
    if not filled:
        return MixkitError(cause, Message("Add text, or raise ", Setting("max_epochs"), "."))
    if settings.target_tokens:
        unit, size = "target_tokens", settings.target_tokens
    fits = Setting(unit, int(filled * size))
    return MixkitError(
        cause, Message("Give less than ", fits, ", add text, or raise ", Setting("max_epochs"), ".")
    )
