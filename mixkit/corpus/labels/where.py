"""Decide which rows pass a SQL expression, with polars."""

import functools
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixkit.config.labels import NUMBER
from mixkit.corpus.labels.values import Values
from mixkit.corpus.names import Fields
from mixkit.errors import MixkitError

_NAME = r'"[^"]*"|(?<![\w.])[^\W\d]\w*'
_DOTTED = re.compile(rf"""'[^']*'|(?P<dotted>(?:{_NAME})(?:\.(?:"[^"]*"|\w+))+)|"[^"]*\"""")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_OTHER_ROWS = re.compile(
    r"(?i)\(\s*select\b|\b(avg|sum|min|max|count|median|mode|corr|var|variance|lag|lead|over|\w+_agg"
    r"|(stdd?ev|var_|covar|quantile|percentile|approx|first|last|bool_)\w*)\s*\("
)
_INNERMOST = re.compile(r"\([^()]*\)")
_CLAUSE_END = re.compile(r"(?i),|\b(?:and|or|xor|when|then|else)\b")
_NO_COMPARISON = re.compile(r"--.*|#?->>?|#>>?|<<|>>|\|\|")
_COMPARISON = re.compile(r"[<>=!]+")
_MOST_TRIES = 256
_QUOTING = "Text goes in single quotes, as in language = 'en', and an unusual field name in double quotes."


@functools.cache
def _expression(sql: str) -> Any:
    """Parse the expression. A dotted name becomes one quoted column."""
    import polars as pl

    quoted = _DOTTED.sub(
        lambda match: '"{}"'.format(match[0].replace('"', "")) if match["dotted"] else match[0], sql
    )
    try:
        expression = pl.sql_expr(f"({quoted}\n)")
    except pl.exceptions.PolarsError as error:
        raise _refusal(sql, f"is not a SQL expression ({_first_line(error)}).", _QUOTING) from None
    if not expression.meta.root_names():
        raise _refusal(sql, "names no field.", _QUOTING)
    if _OTHER_ROWS.search(_QUOTED.sub("", sql)):
        remedy = "Compare with a number, or split at quantiles, as in score:q4."
        raise _refusal(sql, "depends on other rows, and each row is judged alone.", remedy)
    if any(map(_is_run_on, _clauses(_NO_COMPARISON.sub(" ", _QUOTED.sub("", sql))))):
        remedy = "Join comparisons with AND or OR, as in score >= 3 AND score < 4."
        raise _refusal(sql, "does not mean in SQL what it means in Python.", remedy)
    return expression


def _clauses(sql: str) -> Iterator[str]:
    """Yield the parts between brackets, commas and logical keywords."""
    while inner := _INNERMOST.search(sql):
        yield from _CLAUSE_END.split(inner[0])
        sql = sql.replace(inner[0], " ")
    yield from _CLAUSE_END.split(sql)


def _is_run_on(clause: str) -> bool:
    """Notice `3 <= score < 4` and `score > 3 & kept`, which polars takes, and which pass the wrong rows."""
    comparisons = len(_COMPARISON.findall(clause))
    return comparisons > 1 or (comparisons == 1 and ("&" in clause or "|" in clause))


def fields_in(sql: str) -> Fields:
    """List the dotted names that an expression reads."""
    return tuple(dict.fromkeys(_expression(sql).meta.root_names()))


def passing(sql: str, columns: Mapping[str, Values], untyped: bool) -> NDArray[np.bool_]:
    """Mark the rows for which the expression is true. As in SQL, one for which it is null does not pass.

    A column is tried as other types where the expression needs that: a batch may hold only nulls, and
    numbers may be stored as text, as they all are in an `untyped` file.
    """
    import polars as pl

    failure: Exception | None = None
    try:
        types = [_as_types(pl.Series(name, columns[name], strict=False), untyped) for name in fields_in(sql)]
        first = [next(each) for each in types]
        for typed in _tries(first, types):
            try:
                result = pl.DataFrame(typed).select(_expression(sql)).to_series()
            except pl.exceptions.PolarsError as error:
                failure = failure or error
                continue
            if result.dtype in (pl.Boolean, pl.Null):
                return np.array(result.cast(pl.Boolean).fill_null(False).to_numpy(), np.bool_)
            failure = failure or TypeError(f"it gives {result.dtype}, and not true or false")
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        failure = error
    shown = (f"{name} = {_example(columns[name])}" for name in fields_in(sql))
    cause = f"cannot be judged on rows such as {', '.join(shown)} ({_first_line(failure)})."
    raise _refusal(
        sql, cause, "Compare each field with a value of its kind, and write an inner one as meta.source."
    )


def _tries(first: list[Any], others: list[Iterator[Any]]) -> Iterator[tuple[Any, ...]]:
    yield tuple(first)
    choices = ([column, *more] for column, more in zip(first, others, strict=True))
    yield from islice(product(*choices), 1, _MOST_TRIES)


def _as_types(column: Any, untyped: bool) -> Iterator[Any]:
    """Yield a column as each type that it could have, the likeliest first."""
    import polars as pl

    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.dtype != pl.String or not untyped:
        yield column
    if column.dtype == pl.Null:
        yield from map(column.cast, (pl.String, pl.Float64, pl.List(pl.String), pl.List(pl.Float64)))
    elif column.dtype == pl.List(pl.Null):
        yield from map(column.cast, (pl.List(pl.String), pl.List(pl.Float64)))
    elif column.dtype == pl.String:
        filled = column.str.strip_chars().replace("", None)
        for convert in (
            lambda: filled.cast(pl.Int64),
            lambda: filled.cast(pl.Float64).fill_nan(None),
            lambda: filled.str.to_lowercase().replace_strict({"true": True, "false": False}),
        ):
            with suppress(pl.exceptions.PolarsError):
                yield convert()  # type: ignore[no-untyped-call]
                break
        yield from [column.replace("", None)] if untyped else ()
    elif column.dtype.is_temporal() or column.dtype.is_integer() or column.dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):
            yield column.cast(pl.String)


def _example(values: Values) -> str:
    """Show a value: text that is no number if there is any, since that is most often at fault."""
    given = [each for each in values if each not in (None, "")]
    words = (each for each in given if isinstance(each, str) and not re.fullmatch(NUMBER, each.strip()))
    return repr(next(words, given[0] if given else None))[:60]


def _first_line(error: Exception | None) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


def _refusal(sql: str, cause: str, remedy: str) -> MixkitError:
    return MixkitError(f"{sql!r} {cause}", remedy, setting="where")
