"""For the engineer who connects a sensor to the plant."""
