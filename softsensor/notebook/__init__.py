"""The Python API. Like the commands it is thin, and the daemon never imports it."""
