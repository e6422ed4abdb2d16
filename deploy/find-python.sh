#!/bin/sh
# Prints the Python to build with: PYTHON if it is set, or else the first one on PATH that is new enough.
# On RHEL 8 and 9, python3 is too old, and a newer one stands beside it under its full name.
set -eu

is_new_enough() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

if [ -n "${PYTHON-}" ]; then set -- "$PYTHON"; else set -- python3 python3.13 python3.12 python3.11; fi
for python in "$@"; do
    if is_new_enough "$python"; then
        echo "$python"
        exit
    fi
done
echo "error: Python 3.11 or later is needed, and was not found as $*; install it" \
    "(on RHEL: dnf install python3.11), or set PYTHON to its path" >&2
exit 1
