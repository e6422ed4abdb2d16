"""Each notices one kind of fault in readings. None of them learns from a reading that it has flagged."""
