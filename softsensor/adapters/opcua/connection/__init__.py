"""The lasting connection to a server, or to a redundant pair of them."""

from softsensor.adapters.opcua.connection.redundancy import PlantConnection, open_best_session

__all__ = ["PlantConnection", "open_best_session"]
