"""The OPC UA client. `settings` and `certificates` can be imported without the cost of asyncua."""
