"""Sizes and stretches of text without reading a corpus whole."""
