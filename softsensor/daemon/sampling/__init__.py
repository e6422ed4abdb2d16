"""Reads the plant's tags, live and from the server's history."""
