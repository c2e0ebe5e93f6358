"""Read a domain at a URL through copies of some of its files, and scale what those hold to the whole."""
