"""Read benchmarks as items, for the leak check and for the tasks of a search."""
