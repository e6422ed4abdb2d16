"""Past values from a server that keeps them."""
