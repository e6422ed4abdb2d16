"""Gene expression programming, a whole population at a time."""
