"""Divide the rows of the same files among domains, by their fields, their attribute files or their topics."""
