"""Replays a plant's history through the engine, and scores the result."""
