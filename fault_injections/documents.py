"""Made-up text, and small files of it in each format."""

import json
import random
from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from mixkit.corpus import format_of, read_records

VOWELS = "aou"
"""Every word has one, and no field name or id does."""

Row = dict[str, str]

_SYLLABLES = [start + vowel for start in "bcdfghjklmnprstvwz" for vowel in VOWELS]
_WORDS = ["".join(word) for size in (2, 3) for word in product(_SYLLABLES, repeat=size)]


def prose(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(_WORDS, k=words))


def page(rng: random.Random, text: str = "") -> Row:
    """A training document, with `text` in its middle."""
    parts = (prose(rng, rng.randint(20, 50)), text, prose(rng, 10))
    return {"id": f"P{rng.getrandbits(40)}", "text": "\n".join(filter(None, parts))}


def eval_item(rng: random.Random, number: int) -> Row:
    return {"id": f"Quiz/{number}", "question": f"{prose(rng, 30)}?", "answer": prose(rng, 15)}


def write_rows(path: Path, rows: list[Row]) -> None:
    """Write in the format of the name. A plain file gets each row's values, one to a line."""
    container = format_of(path.name).name
    with pa.output_stream(str(path)) as stream:
        if container == "parquet":
            pyarrow.parquet.write_table(pa.Table.from_pylist(rows), stream)
        elif container == "csv":
            pyarrow.csv.write_csv(pa.Table.from_pylist(rows), stream)
        elif container == "txt":
            values = (value for row in rows for key, value in row.items() if key != "id")
            stream.write("".join(f"{value}\n" for value in values).encode())
        else:
            stream.write("".join(f"{json.dumps(row)}\n" for row in rows).encode())


def read_rows(path: Path) -> list[Row]:
    return [{"id": row.get("id", ""), "text": row["text"]} for row in read_records(str(path))]
