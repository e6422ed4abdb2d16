"""The always-on loop, its scheduler, its training process and its HTTP API."""
