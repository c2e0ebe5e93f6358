"""Draw each domain's held-out text once, keep it fixed as the corpus grows, and give it for scoring."""
