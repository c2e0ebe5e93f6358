"""Estimate how much of each domain copies its own documents, and how much of it other domains hold.

One pass draws sample points from each domain's text, and keeps a few hashes of the text around each. A
second pass looks for those hashes in all domains. So the memory and the error depend on the number of points,
and not on the size of the corpus.

With 4,000 points a share is within about 1.5 percentage points, and with 500 within 4. Text is compared by
its letters and digits, so a document that is mostly other characters is judged by the few that it has.
"""

from mixkit.overlap.measurement import DomainOverlap, SizedFiles, measure_overlap, seconds_to_measure

__all__ = ["DomainOverlap", "SizedFiles", "measure_overlap", "seconds_to_measure"]
