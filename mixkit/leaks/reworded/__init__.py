"""Find eval items that were put in other words, by the rare words and the numbers that they keep."""
