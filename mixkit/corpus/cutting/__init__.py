"""Find where a file's text may be cut, and write the pieces."""
