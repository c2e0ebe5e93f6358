"""Estimate sizes and read windows of text, without reading a corpus whole."""
