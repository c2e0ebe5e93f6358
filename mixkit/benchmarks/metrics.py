"""Decide whether a higher or a lower value of a metric is better.

Only a known loss is minimised unasked. Any other direction must come from the user or from the file of
results: the other tests here choose what to refuse early, or what to leave out, and never a direction.
"""

import re
from collections.abc import Iterable

_LOSS = re.compile(
    r"\b(?:(?:val|eval|test|train|lm|log)?loss(?:es)?|bp[bct]|bits per (?:byte|char|character|token|word)"
    r"|perplexity|ppl|nll|xent|(?:^|val |eval )ce$|cross ?entropy|neg(?:ative)? log ?likelihood)\b"
)
_ABOUT_A_LOSS = re.compile(
    r"\b(?:neg|negative|negated|minus|inv|inverse)\b(?! log ?likelihood)"
    r"|\b(?:loss|bpb|ppl|perplexity) (?:scale[rd]?|scaling|weight|coef\w*|multiplier|lambda|count|spikes?"
    r"|reduction|improvement|gain|drop|delta|diff|rank|rate|ratio)\b"
    r"|\b(?:win|aux|router(?: z)?|balancing|regulari[sz]ation) loss\b"
)
_REWARD = re.compile(
    r"\b(?:acc|accuracy|em|f1|match|pass|win ?rate|bleu|rouge\w?|chrf|mcc|recall|precision|auc|elo"
    r"|score|reward|maj|correct|success|solved|resolved)\b"
)
_BOOKKEEPING = re.compile(
    r"\b(?:seed|steps?|epochs?|iters?|iterations?|lr|learning rate|runtime|timestamp|time|seconds|duration"
    r"|elapsed|throughput|mfu|t?flops|grad norm|params|parameters|batch size|memory|stderr|std|stdev|stddev"
    r"|per (?:s|sec|second)|(?<!per )(?:tokens|samples|bytes))$|^(?:config|args|optimizer|system|wandb)\b"
)
_TRAINING = re.compile(
    r"^train(?:ing)? (?:\w+ )?(?:loss|bpb|ppl|perplexity)$|^(?:loss|bpb|ppl) train(?:ing)?$"
)
_SPLIT = re.compile(r"^(?:val|valid|validation|eval|test|dev|held ?out) | (?:val|valid|validation|test|dev)$")


def _words(name: str) -> str:
    """Spell `eval/valLoss_2` as `eval val loss 2`."""
    return " ".join(re.findall(r"[^\W_]+[+#]*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_known_loss(name: str, domains: Iterable[str] = ()) -> bool:
    """Say whether the name is a loss's, such as `val_bpb`, or just a domain's, such as `web` or `val/web`."""
    words = _words(name)
    if {words, _SPLIT.sub("", words)} & set(filter(None, map(_words, domains))):
        return True
    # Beside a reward's name, the end decides: `pass_rate/loss` is a loss, and `acc/loss_aversion` is not.
    has_reward = _REWARD.search(words)
    is_named = any(not has_reward or found.end() == len(words) for found in _LOSS.finditer(words))
    return is_named and not (_ABOUT_A_LOSS.search(words) or is_bookkeeping(name))


def is_bookkeeping(name: str) -> bool:
    """Say whether the number describes the run and not the model, as a step count or a speed does."""
    words = _words(name)
    is_loss_of_a_source = _LOSS.match(words) and not re.search(r"\b(?:std\w*|time|runtime|seconds)$", words)
    return bool(_BOOKKEEPING.search(words)) and not is_loss_of_a_source


def is_training_loss(name: str) -> bool:
    """Say whether it is the loss on the mix itself, which is lowest for the easiest text."""
    return bool(_TRAINING.search(_words(name)))


def sounds_like_a_reward(name: str) -> bool:
    """Say whether higher is likely to be better, as for `acc`, `win_rate` or `pass@1`."""
    return bool(_REWARD.search(_words(name))) and not is_known_loss(name)


def higher_is_better(name: str, *stated: bool | None, domains: Iterable[str] = ()) -> bool | None:
    """Give the metric's direction: the first of `stated` that is not None, or else that of a known loss.

    Returns None where the direction is not known.
    """
    for direction in stated:
        if direction is not None:
            return direction
    return False if is_known_loss(name, domains) else None
