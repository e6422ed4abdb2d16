"""A simulated plant behind a real OPC UA server."""
