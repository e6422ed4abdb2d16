"""A formula that a control system can compute by itself."""
