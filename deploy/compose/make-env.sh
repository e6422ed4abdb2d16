#!/bin/sh
# Writes random passwords to .env. One that is there is kept, as the volumes remember its passwords.
set -eu
cd "$(dirname "$0")"
umask 077
if [ ! -e .env ]; then
    for name in GRAFANA_ADMIN_PASSWORD INFLUXDB_ADMIN_PASSWORD INFLUXDB_READER_PASSWORD INFLUXDB_TOKEN; do
        echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
    done >.env
fi
echo "The passwords are in $PWD/.env. Grafana's user is admin."
