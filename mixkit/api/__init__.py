"""Offer each command as a typed function over a `Project`. `mixkit` re-exports them."""
