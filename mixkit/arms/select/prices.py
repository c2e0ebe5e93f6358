"""Turn prices into shares: a price for each domain, then boosts, pins and caps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from mixkit.anchors import Anchors
from mixkit.arms.select.pool import DomainPool
from mixkit.config import Arm
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.units import format_size, listed

_TOKENS_ERROR = 1.05  # the tokens of a domain are counted in a sample
_ROUNDING = 0.0101  # 0.33 three times is a way to write thirds
_EXACT = 1e-9
_NEGLIGIBLE = 0.02  # of an even share
_ALL_SEEN = "has seen all of it before, as with DNA"
_NOT_LEARNED = "learns next to nothing from it, as with base64"


@dataclass(frozen=True)
class Pricing:
    """The shares of an arm, and what the user should know about them."""

    shares: dict[str, float]
    """They sum to 1. A domain that gets nothing is absent."""
    notes: tuple[str, ...]


def arm_domains(arm: Arm, known: Iterable[str]) -> list[str]:
    """List the domains that an arm draws on. Every name that the arm mentions must be one of them."""
    known = list(known)
    if not known:
        raise MixkitError(
            "No domain is defined.",
            Message("Give ", Setting("domains", {"NAME": "PATH"}), ", or run `mixkit init DIR`."),
        )

    def labels(name: str) -> list[str]:
        """Let the name of a domain that is split stand for all of its labels."""
        return (
            [name]
            if name in known
            else [domain for domain in known if domain.startswith(f"{name}.")] or [name]
        )

    chosen, excluded = (
        tuple(label for name in own for label in labels(name)) for own in (arm.domains, arm.exclude)
    )
    arm = replace(arm, domains=chosen, exclude=excluded)
    for key in ("domains", "exclude", "shares", "boost", "pin", "cap"):
        for name in getattr(arm, key):
            if name not in known:
                setting = "arm.domains" if key == "domains" else key  # a project has `domains` too
                if (own := labels(name)) != [name]:
                    raise MixkitError(f"{name!r} is split.", f"Name its labels: {listed(own)}.", setting=key)
                raise MixkitError(f"there is no domain {name!r}.", suggest(name, known), setting=setting)
    names = [name for name in known if name in (arm.domains or known) and name not in arm.exclude]
    for key in ("shares", "pin", "boost"):
        for name, value in getattr(arm, key).items():
            if value and name not in names:
                raise MixkitError(
                    f"{name!r} is left out of this arm.", "Remove it here, or include it.", setting=key
                )
    given = {**arm.shares, **arm.pin}
    names = [name for name in names if given.get(name, not arm.shares) and arm.cap.get(name, 1)]
    if not names:
        raise MixkitError("This arm leaves out every domain.", "Keep at least one.")
    return names


def anchored_domains(arm: Arm, names: Sequence[str]) -> list[str]:
    """List the domains whose anchors the shares depend on. One alone takes what the pins leave."""
    free = [name for name in names if name not in arm.pin]
    return free if arm.pricing == "anchored" and len(free) > 1 else []


def price_shares(
    arm: Arm,
    pools: Mapping[str, DomainPool],
    anchors: Anchors | None,
    unit_bytes: Mapping[str, float] | None = None,
) -> Pricing:
    """Work out the shares of the arm's domains. `anchors` are those of `anchored_domains`.

    For an arm in tokens, `unit_bytes` has each domain's bytes a token, and sizes are priced in tokens.
    """
    units = unit_bytes or dict.fromkeys(pools, 1.0)
    sizes = {name: pool.text_bytes / units[name] for name, pool in pools.items()}
    pins = {name: share for name, share in arm.pin.items() if share}
    free = [name for name in sizes if name not in pins]
    notes: list[str] = []
    if arm.shares:
        notes += _check_sum({**arm.shares, **arm.pin}, "shares")
    elif not free:
        notes += _check_sum(pins, "pins")
    elif sum(pins.values()) >= 1 - _EXACT:
        raise MixkitError(
            f"The pins sum to {sum(pins.values()):.6g}, which leaves nothing for {', '.join(free)}.",
            "Lower them, or exclude those domains.",
        )
    _check_caps({**arm.shares, **pins}, arm)
    if not free:
        return Pricing({name: pins[name] / sum(pins.values()) for name in sizes}, tuple(notes))

    weights = _weights(arm, {name: sizes[name] for name in free}, anchors)
    weights = {name: weights[name] * arm.boost.get(name, 1) for name in free}
    caps = {name: arm.cap.get(name, 1.0) for name in free}
    if arm.price == "unimax":
        caps = _unimax_caps(arm, caps, {name: pools[name].domain_bytes / units[name] for name in pools})
    shares = pins | _spread(1 - sum(pins.values()), weights, caps)
    if anchors:
        notes += [
            Message(
                f"{name} is priced at almost nothing (share {shares[name]:.2g})"
                f"{'' if shares[name] else ', so the arm holds none of it'}: a 5-gram model "
                f"{_NOT_LEARNED if anchors.domains[name].is_noise else _ALL_SEEN}. "
                "To train on it, pin its share: ",
                Setting("pin", {name: 0.05}),
                ".",
            )
            for name in free
            if weights[name] < _NEGLIGIBLE * sum(weights.values()) / len(free)
        ]
    return Pricing({name: shares[name] for name in sizes if shares[name] > 0}, tuple(notes))


def reweighted(shares: Mapping[str, float], arm: Arm, names: Sequence[str]) -> dict[str, float]:
    """Apply an arm's pins, caps and boosts to recommended shares, as to prices. Only `names` get any."""
    pins = {name: share for name, share in arm.pin.items() if share}
    if sum(pins.values()) > 1 + _EXACT:
        raise MixkitError(f"The pins sum to {sum(pins.values()):.6g}, which is more than 1.", "Lower them.")
    _check_caps(pins, arm)
    weights = {name: shares.get(name, 0) * arm.boost.get(name, 1) for name in names if name not in pins}
    caps = {name: arm.cap.get(name, 1.0) for name in weights}
    return pins | _spread(max(1 - sum(pins.values()), 0), weights, caps)


def within_epochs(
    pricing: Pricing,
    arm: Arm,
    pools: Mapping[str, DomainPool],
    units: Mapping[str, float],
    earlier: Mapping[str, int],
) -> Pricing:
    """Fit recommended shares to the run, where a domain has less text left than they need."""
    shares, run = pricing.shares, _TOKENS_ERROR * arm.tokens if arm.tokens else arm.run_bytes or 1
    room = {name: max(arm.max_epochs * pools[name].domain_bytes - earlier.get(name, 0), 0) for name in shares}
    caps = {name: room[name] / units[name] / run for name in shares}
    short = [name for name in shares if shares[name] > (1 + _ROUNDING) * caps[name]]
    if not short or sum(caps.values()) < 1:
        return pricing
    fitted = {name: share for name, share in _spread(1, shares, caps).items() if share > 0}
    cut = listed([f"{name} gets {fitted.get(name, 0):.1%} in place of {shares[name]:.1%}" for name in short])
    note = (
        f"There is too little text for the recommended mix within the limit on epochs: {cut}. "
        "The other domains make up the rest."
    )
    return Pricing(fitted, (*pricing.notes, note))


def _check_caps(shares: Mapping[str, float], arm: Arm) -> None:
    for name, share in shares.items():
        if share > arm.cap.get(name, 1):
            raise MixkitError(
                f"{name} is given {share:g}, above its cap of {arm.cap[name]:g}.", "Change one."
            )


def _check_sum(shares: Mapping[str, float], what: str) -> list[str]:
    whole = sum(shares.values())
    if abs(whole - 1) > _ROUNDING:
        raise MixkitError(
            f"The {what} sum to {whole:.6g}, not 1.",
            Message(
                "Correct them. To fix some domains and price the others, ", Setting("pin"), " those alone."
            ),
        )
    return [f"The {what} sum to {whole:.6g}, and were scaled to sum to 1."] * (abs(whole - 1) > 1e-6)


def _weights(arm: Arm, sizes: Mapping[str, float], anchors: Anchors | None) -> Mapping[str, float]:
    if arm.shares:
        return arm.shares
    if anchors:
        return anchored_prices(anchors, list(sizes))
    power = {"size": 1, "temperature": 1 / arm.temperature}.get(arm.pricing, 0)
    largest = max(sizes.values())
    return {name: (size / largest) ** power for name, size in sizes.items()}


def anchored_prices(anchors: Anchors, names: Sequence[str]) -> dict[str, float]:
    """Price each of these domains at BPB x unseen rate, and noise at nothing."""
    prices = {name: anchors.domains[name].price for name in names}
    if not all(anchors.domains[name].is_noise for name in names):  # noise has the highest price of all
        prices = {name: 0.0 if anchors.domains[name].is_noise else prices[name] for name in names}
    if not any(prices.values()):
        raise MixkitError(
            "Every domain has an anchored price of 0: "
            "the n-gram model has seen all of its text before, or learns nothing from it.",
            Message("Give ", Setting("shares"), ", or use ", Setting("price", "size"), "."),
        )
    return prices


def _unimax_caps(arm: Arm, caps: Mapping[str, float], available: Mapping[str, float]) -> dict[str, float]:
    """Cap each domain at `max_epochs` passes. The uniform mix is then UniMax (Chung et al. 2023)."""
    budget, shown = (
        arm.tokens or arm.size or arm.run_bytes,
        "{:,.0f} tokens".format if arm.tokens else format_size,
    )
    if not budget:
        raise MixkitError(
            "The unimax price spreads a budget over the domains.",
            Message("Give ", Setting("size"), " or ", Setting("run_bytes"), "."),
        )
    if budget > (most := arm.max_epochs * sum(available.values())):
        raise MixkitError(
            f"The domains give {shown(most)} in {arm.max_epochs:g} epochs, less than the budget of "
            f"{shown(budget)}.",
            Message("Lower the budget, or raise ", Setting("max_epochs"), "."),
        )
    return {name: min(cap, arm.max_epochs * available[name] / budget) for name, cap in caps.items()}


def _spread(amount: float, weights: Mapping[str, float], caps: Mapping[str, float]) -> dict[str, float]:
    """Spread `amount` by weight. What a cap turns away goes to the others, again by weight."""
    shares = dict.fromkeys(weights, 0.0)
    waiting = sorted((name for name in weights if weights[name]), key=lambda name: caps[name] / weights[name])
    for place, name in enumerate(waiting):
        shares[name] = min(
            caps[name], amount * weights[name] / sum(weights[other] for other in waiting[place:])
        )
        amount -= shares[name]
    if amount > _EXACT:
        raise MixkitError(f"The caps and pins leave {amount:.3g} of the arm to no domain.", "Raise a cap.")
    return shares
