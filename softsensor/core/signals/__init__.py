"""From what sources deliver to a sensor's inputs: quality, stops and windows."""
