"""Write a planned arm to disk, whole or not at all."""
