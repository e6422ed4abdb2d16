"""What happens to the liquor, whether or not anything measures it."""
