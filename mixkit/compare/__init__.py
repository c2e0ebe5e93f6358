"""Compare arms, and plan the runs that train on them."""
