"""Search documents for indexed text."""
