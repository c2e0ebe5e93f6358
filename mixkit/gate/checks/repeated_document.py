"""Catch a stream that is to hold each document once, and holds some more often."""

import math

import numpy as np

from mixkit.corpus.duplicates.hashes import HASHED
from mixkit.errors import Message, Setting
from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP
from mixkit.units import count, format_size

_LONGEST = 500_000  # a builder cannot tell that a longer plain file and a row are the same
_SAME_TOKENS = 0.001  # a tokenizer that normalises makes a few different documents equal
_FIX = Message("Build the arm again, or accept the copies with ", Setting("duplicates", "keep"), ".")


@check("repeated-document", Need.MANIFEST, Need.ALL_TEXT)
def repeated_document(evidence: Evidence) -> Assertions:
    """A deduplicated stream repeats no document more than its epochs need."""
    stream, manifest = evidence.stream, evidence.manifest
    assert manifest
    if not stream or any(each.duplicates.dropped_bytes is None for each in manifest.domains.values()):
        return
    passes = {name: math.ceil(domain.passes) for name, domain in manifest.domains.items()}
    records, allowed = [np.empty(0, HASHED)], [np.empty(0, np.int32)]
    for name in stream.training:
        rows, own = stream.rows[name], np.frombuffer(evidence.content.scans[name].hashes, HASHED)
        if rows.whole is not None and len(own) == len(
            rows.whole
        ):  # parts of different documents may be equal
            kept = rows.whole & (own["size"] <= _LONGEST)
            records.append(own[kept])
            allowed.append(
                np.array([passes.get(each, 1) for each in rows.names], np.int32)[rows.domains[kept]]
            )
    documents = np.concatenate(records)
    hashes = np.sort(documents["hash"])
    if not (hashes[1:] == hashes[:-1]).any():  # the usual case, at a tenth of the cost
        yield None
        return
    _, firsts, times = np.unique(documents["hash"], return_index=True, return_counts=True)
    extra = (times - np.concatenate(allowed)[firsts]).clip(0)
    size, slack = int(extra @ documents["size"][firsts]), _SAME_TOKENS * bool(stream.layout.token_format)
    message = (
        f"The stream holds {count(int(extra.sum()), 'document')} ({format_size(size)}) that it holds already."
    )
    yield repeated_document.finding(TOP, message, _FIX) if size > slack * manifest.text_bytes else None
