"""Train and score the *counter*: the byte n-gram language model of anchors, experts and the default proxy."""
