"""For whoever studies a plant's exports. These need no daemon."""
