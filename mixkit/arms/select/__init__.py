"""Decide which text an arm holds: shares, size, held-out text and the slices of each file."""
