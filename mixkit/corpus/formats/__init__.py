"""Decoding each kind of file to blocks of text."""
