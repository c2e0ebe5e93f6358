"""Read tables of runs that a user already has."""
