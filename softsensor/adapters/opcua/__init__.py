"""The OPC UA client. Only `settings` and `certificates` can be imported without the cost of asyncua."""
