"""One outside thing each. Adapters decide nothing."""
