"""Find documents that are copies of others: exactly, for arms, and nearly, from a sample, for `inspect`."""
