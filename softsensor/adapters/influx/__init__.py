"""InfluxDB, through the v2 API (InfluxDB 2 and 3) or the 1.x API."""
