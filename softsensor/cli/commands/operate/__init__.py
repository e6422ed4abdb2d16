"""For the people who work with a running sensor."""
