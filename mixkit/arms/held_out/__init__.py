"""Draw each domain's held-out text once, keep it fixed as the corpus grows, and give it for scoring.

`draw` chooses the text, `sets` stores it, and `earlier_draws` finds a stored set again. `scored_text` marks
the *overlap*: the bytes that the corpus also holds elsewhere, which are not scored. The overlap is final once
the text has been handed out, to a user or a stream's validation file. Until then a new file that copies
held-out text only adds to the overlap. From then on, `copies` finds such text and arms leave it out.

A manifest has the places of the text and not the text itself, so only a stored set can follow text whose
source was changed in place.
"""
