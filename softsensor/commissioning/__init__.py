"""What an engineer runs beside the daemon: init, import, check and export."""
