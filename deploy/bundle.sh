#!/bin/sh
# Usage: [PYTHON=python3.12] [DRIVERS=pymssql] deploy/bundle.sh [FOLDER]
# Writes an archive that installs with no internet into FOLDER (default: dist), and prints its path.
# It suits machines with this one's processor type and Python version, and a C library at least as new.
# DRIVERS names further packages to include, for a LIMS that is not PostgreSQL.
set -eu
top=$(dirname "$(dirname "$(readlink -f "$0")")")
out=${1:-$top/dist}
python=$("$top/deploy/find-python.sh")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m venv "$scratch/venv" >&2
pip() { "$scratch/venv/bin/python" -m pip --quiet --disable-pip-version-check "$@" >&2; }

# From a copy, so that no earlier build gets into the wheel and none is left in the checkout.
mkdir "$scratch/source" "$scratch/bundle"
cp -R "$top/pyproject.toml" "$top/README.md" "$top/softsensor" "$scratch/source"
pip wheel --only-binary :all: --constraint "$top/constraints.txt" --wheel-dir "$scratch/bundle/wheels" \
    "$scratch/source[sql]" pip ${DRIVERS-}
tar -C "$top" --exclude .env -cf - README.md CHANGELOG.md constraints.txt config deploy docs systemd | tar -C "$scratch/bundle" -xf -

mkdir -p "$out"
out=$(readlink -f "$out")
cd "$scratch/bundle"
"$scratch/venv/bin/python" -c 'import sys; print("python%d.%d" % sys.version_info[:2])' >PYTHON
find . -type f -exec sha256sum {} + >../SHA256SUMS
mv ../SHA256SUMS .
name=softsensor-$(basename wheels/softsensor_daemon-*.whl | cut -d- -f2)-$(cat PYTHON)-$(uname -m)
cd ..
mv bundle "$name"
tar --owner 0 --group 0 --mode go=rX -czf "$out/$name.tar.gz" "$name"
echo "$out/$name.tar.gz"
