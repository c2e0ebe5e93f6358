"""The byte n-gram language model that anchors and the counter proxy train."""
