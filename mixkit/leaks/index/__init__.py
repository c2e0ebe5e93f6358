"""Build the index of eval text that the leak check searches for."""
