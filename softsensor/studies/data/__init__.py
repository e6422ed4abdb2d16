"""From exports to what a sensor would have been given, and when."""
