#!/bin/sh
# Usage: sudo [PYTHON=/path/to/python] [DRIVERS=pymssql] deploy/install.sh
# Installs or upgrades the service: from an unpacked bundle with no network, or from a checkout.
set -eu
umask 022
top=$(dirname "$(dirname "$(readlink -f "$0")")")
home=/opt/softsensor
config=/etc/softsensor/softsensor.toml
state=/var/lib/softsensor
backups=/var/backups/softsensor
unit=/etc/systemd/system/softsensor.service

fail() {
    echo "error: $*" >&2
    exit 1
}

as_service() {
    setpriv --reuid softsensor --regid softsensor --init-groups "$@"
}

install_from_checkout() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    archive=$("$top/deploy/bundle.sh" "$scratch")
    tar -C "$scratch" -xzf "$archive"
    sh "${archive%.tar.gz}/deploy/install.sh"
}

make_user_and_folders() {
    id softsensor >/dev/null 2>&1 ||
        useradd --system --user-group --home-dir "$state" --no-create-home --shell /usr/sbin/nologin softsensor
    install -d -m 0700 -o softsensor -g softsensor "$state"
    # A file that root puts here takes the service's group, and nobody else can enter.
    install -d -m 2750 -g softsensor /etc/softsensor
    # A config that names no state_dir means the folder `state` beside it.
    [ -e /etc/softsensor/state ] || ln -s "$state" /etc/softsensor/state
}

build_release() {
    "$python" -m venv --without-pip "$release"
    # pip runs from its own wheel, as many machines have none.
    "$release/bin/python" -I "$(echo "$top"/wheels/pip-*.whl)/pip" --isolated --disable-pip-version-check install \
        --quiet --no-index --no-cache-dir --no-deps "$top"/wheels/*.whl ||
        fail "the wheels could not be installed; check the free space, and that the bundle was made for $(uname -m)"
    for part in README.md CHANGELOG.md config deploy docs systemd; do cp -R "$top/$part" "$release"; done
    as_service "$release/bin/python" -I -c 'import softsensor.daemon.main' ||
        fail "the service's user cannot run $python; set PYTHON to one outside /home and /root"
}

prepare_upgrade() {
    as_service "$release/bin/python" -I -c '
import pathlib, sys
from softsensor.config import load
from softsensor.errors import UserError
try:
    load(pathlib.Path(sys.argv[1]), live=True)
except UserError as error:
    sys.exit(str(error))' "$config" || fail "nothing was changed, as the new release refuses $config; mend it"
    # A new release may migrate the store, and the old one then refuses it.
    if [ -f "$state/records.db" ]; then
        backup=$backups/before-$(basename "$release")
        # Exit code 4 means that the backup was made, and that it has named some damaged rows.
        /usr/local/bin/softsensor backup --config "$config" "$backup" || [ $? = 4 ] ||
            fail "nothing was changed, as the store could not be backed up; see the line above"
        printf '%s\n' "$backups"/before-[0-9]*T*-???? | head -n -3 | xargs -r rm -rf
    fi
}

switch_to() {
    ln -sfn "$1" "$home/next"
    mv -T "$home/next" "$home/current"
    install -D -m 0755 "$1/deploy/wrapper.sh" /usr/local/bin/softsensor
    # On RHEL and its kin, sudo does not look in /usr/local/bin.
    ln -sf /usr/local/bin/softsensor /usr/bin/softsensor ||
        echo "warning: if sudo does not find softsensor, type its path: /usr/local/bin/softsensor" >&2
    install -D -m 0644 "$1/systemd/softsensor.service" "$unit"
    if [ -d /run/systemd/system ]; then systemctl daemon-reload; fi
}

[ $# = 0 ] || fail "this script takes no arguments; see docs/deploy.md"
[ "$(id -u)" = 0 ] || fail "only root can install a service; run this with sudo"
if [ ! -d "$top/wheels" ]; then
    install_from_checkout
    exit
fi

cd "$top"
sha256sum --check --quiet SHA256SUMS || fail "the bundle is damaged; copy and unpack it again"
wanted=$(cat PYTHON)
python=${PYTHON:-$wanted}
[ "python$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)" = "$wanted" ] ||
    fail "this bundle needs $wanted; install it (on RHEL: dnf install $wanted), or set PYTHON to its path"

mkdir -p "$home/releases"
exec 9>"$home/lock"
flock --nonblock 9 || fail "another install is running; wait for it to end"
old=$(readlink "$home/current" || true)
release=$(mktemp -d "$home/releases/$(date -u +%Y%m%dT%H%M%S)-XXXX")
chmod 0755 "$release"
trap '[ "$(readlink "$home/current")" = "$release" ] || rm -rf "$release"' EXIT
trap 'exit 1' HUP INT TERM

make_user_and_folders
build_release
if [ -n "$old" ] && [ -f "$config" ]; then prepare_upgrade; fi
switch_to "$release"
if [ -n "$old" ] && systemctl is-active --quiet softsensor 2>/dev/null && ! systemctl restart softsensor 9>&-; then
    switch_to "$old"
    systemctl restart softsensor 9>&- ||
        fail "neither release starts; see journalctl -u softsensor. The store as it was is in $backups"
    fail "the new release did not start, so the old one runs again; see journalctl -u softsensor"
fi
# The last release stays, for a daemon that was started by hand and still runs from it.
find "$home/releases" -mindepth 1 -maxdepth 1 ! -path "$release" ! -path "${old:-$release}" -exec rm -rf {} +

echo "softsensor $("$release/bin/softsensor" --version) is installed. The manual is in $home/current/docs."
[ -f "$config" ] || cat <<NEXT
Next:
  1. Write $config, with \`softsensor init\` or from $home/current/config/evaporator.toml.
  2. sudo softsensor check
  3. sudo systemctl enable --now softsensor
NEXT
