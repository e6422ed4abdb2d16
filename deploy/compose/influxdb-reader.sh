#!/bin/sh
# InfluxDB's image runs this once. Grafana gets a login that can only read.
set -eu
influx v1 auth create --org "$DOCKER_INFLUXDB_INIT_ORG" --read-bucket "$DOCKER_INFLUXDB_INIT_BUCKET_ID" \
    --username grafana --password "$READER_PASSWORD"
