"""Find the documents that are exact copies of others, by their hashes."""
