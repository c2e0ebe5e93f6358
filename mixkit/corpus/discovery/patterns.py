"""Match globs against the names of a domain's files."""

import re
from collections.abc import Sequence

from mixkit.errors import MixkitError

_LITERAL = re.compile(r"^[!#]|\\| $|\[\[\]")


def compile_globs(globs: Sequence[str]) -> re.Pattern[str]:
    """Compile globs, as `.gitignore` has them, into a pattern to `search` a relative path with.

    As in a domain's path, `!`, `#`, spaces and backslashes stand for themselves.
    """
    if not globs:
        return re.compile("(?!)")
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    cleaned = (glob.removeprefix("./").rstrip("/") for glob in globs)
    escaped = (_LITERAL.sub(lambda found: "\\" + found[0][0], glob) for glob in cleaned)
    try:
        patterns = [GitIgnoreBasicPattern.pattern_to_regex(glob)[0] for glob in escaped]
        return re.compile("|".join(pattern or "(?!)" for pattern in patterns), re.DOTALL)
    except (re.error, ValueError) as error:
        raise MixkitError(f"{list(globs)}: not a glob ({error}).", "Write a literal [ as [[].") from None
