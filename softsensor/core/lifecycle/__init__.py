"""A model's life: refits, retunes, and which version serves."""
