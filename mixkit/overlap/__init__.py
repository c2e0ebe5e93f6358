"""Estimate how much of each domain copies its own documents, and how much of it other domains hold.

One pass draws sample points from each domain's text, and keeps a few hashes of the text around each. A
second pass looks for those hashes in all domains. So the memory and the error depend on the number of points,
and not on the size of the corpus.
"""

from mixkit.overlap.measurement import DomainOverlap, SizedFiles, measure_overlap, seconds_to_measure

__all__ = ["DomainOverlap", "SizedFiles", "measure_overlap", "seconds_to_measure"]
