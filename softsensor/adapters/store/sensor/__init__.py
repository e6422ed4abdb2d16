"""One sensor's part of the store, in the engine's terms."""
