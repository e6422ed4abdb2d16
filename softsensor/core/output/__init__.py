"""What is published: the status, the control value, and how well both did."""
