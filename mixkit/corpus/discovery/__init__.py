"""From a domain's settings to its files, and to the fields that hold their text."""
