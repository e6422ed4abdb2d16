"""For whoever starts the daemon, the demo or the simulated plant."""
