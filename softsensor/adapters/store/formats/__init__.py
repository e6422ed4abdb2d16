"""What is stored as JSON has a versioned type here, so that no class of the core is dumped."""
