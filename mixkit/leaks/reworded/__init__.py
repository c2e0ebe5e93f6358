"""Find eval items that were put in other words, by the rare words and the numbers that they keep.

A model that rewords a question changes nearly every phrase, but keeps its numbers, names and most rare words,
largely in order. `words` makes stems and numbers, `questions` weighs their rarity, `pairs` finds where a
rewording may lie, and `scoring` scores the windows there. `search` can have an embedding model confirm weaker
ones. That only adds matches, so an arm that was built with the model also passes a gate without it.
"""
