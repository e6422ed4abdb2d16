"""The weekly report on every sensor. It reads the store, so the daemon may be running or not."""
