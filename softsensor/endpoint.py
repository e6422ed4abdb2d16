"""Where a running daemon leaves its address and a token for commands on the same machine."""

DEFAULT_STATE_DIR = "state"
ENDPOINT_FILE = "endpoint.json"
