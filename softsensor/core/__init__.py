"""One sensor's decisions. No I/O, no clock, no threads."""
