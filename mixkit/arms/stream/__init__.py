"""Write an arm as one mixed stream, of text or tokens, by an external sort that holds one shard at a time.

`documents` reads the selected chunks once and spills them to disk, sorted by a random key. `copies` says how
often each is written, so that each domain gets its amount. `order` cuts the keys into shards and interleaves
the domains within each, and `shards` writes them. `build` joins these steps, and `resume` keeps each task's
files, so that a killed build goes on.
"""
