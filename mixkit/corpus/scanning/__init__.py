"""Read each file whole, once, for its exact size, its digest and a matcher's matches."""
