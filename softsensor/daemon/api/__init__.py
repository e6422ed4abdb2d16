"""The HTTP API that the page and the commands share."""
