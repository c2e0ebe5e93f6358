"""Find a domain's files, and the fields that hold their text."""
