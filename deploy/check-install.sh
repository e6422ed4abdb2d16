#!/bin/bash
# Usage: sudo [PYTHON=/usr/bin/python3] deploy/check-install.sh
# Tries each way to install, in a few minutes; the checkout and the git URL are the last commit's. The service is
# installed in private namespaces, with no network and with scratch folders over the system's, so the machine stays
# as it is. A stand-in plays systemctl.
set -euo pipefail
export PYTHON=${PYTHON:-/usr/bin/python3}

step() { echo "== $*"; }

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

refused() {
    local reason=$1 said
    shift
    if said=$("$@" 2>&1); then fail "$* should have been refused"; fi
    grep -q "$reason" <<<"$said" || fail "$* said: $said"
}

runs_the_demo() {
    "$PYTHON" -m venv "$1"
    "$1/bin/pip" install --quiet --constraint "$top/constraints.txt" --find-links "$bundle/wheels" "$2"
    "$1/bin/softsensor" demo --seconds 40 >demo.log
    grep -m 1 '[0-9] g/L' demo.log || fail "the demo showed no value"
}

has_a_value() {
    for _ in {1..60}; do
        if grep '^evaporator: [0-9]' <<<"$(softsensor status)"; then return; fi
        sleep 1
    done
    fail "the service has no value"
}

systemctl_stand_in() {
    case $1 in
    is-active) kill -0 "$(cat /run/service.pid)" ;;
    restart)
        if [ -f /run/service.pid ] && kill "$(cat /run/service.pid)"; then flock /var/lib/softsensor/daemon.lock true; fi
        rm -f /run/service.pid
        if rm /run/fail-once 2>/dev/null; then return 1; fi
        read -ra start <<<"$(sed -n 's/^ExecStart=//p' /etc/systemd/system/softsensor.service)"
        (cd / && exec setpriv --reuid softsensor --regid softsensor --init-groups "${start[@]}") &>>/run/service.log &
        echo $! >/run/service.pid
        until [ -f /var/lib/softsensor/endpoint.json ]; do sleep 0.2 && kill -0 $! || return; done
        ;;
    esac
}

isolate() {
    ip link set lo up
    for folder in /opt /run /usr/local /var; do mount -t tmpfs -o mode=0755 scratch "$folder"; done
    cp -a /etc /run/etc
    rm -rf /run/etc/softsensor
    mount --bind /run/etc /etc
    mkdir -p /usr/local/bin /run/systemd/system /run/bin/{changes,work}
    mount -t overlay -o lowerdir=/usr/bin,upperdir=/run/bin/changes,workdir=/run/bin/work scratch /usr/bin
    printf '#!/bin/bash\n%s\nsystemctl_stand_in "$@"\n' "$(declare -f systemctl_stand_in)" >/usr/local/bin/systemctl
    chmod +x /usr/local/bin/systemctl
    export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
}

installs_and_upgrades() {
    local install=$1/deploy/install.sh config=/etc/softsensor/softsensor.toml first
    step "A damaged bundle is refused"
    cp -R "$1" damaged && echo >>damaged/constraints.txt
    refused "is damaged" damaged/deploy/install.sh

    step "The bundle installs with no network"
    "$install"
    first=$(readlink /opt/softsensor/current)
    systemd-analyze verify --recursive-errors=no /etc/systemd/system/softsensor.service
    /opt/softsensor/current/bin/python -c 'import psycopg, sqlalchemy'

    step "The command is on the PATH that sudo has on RHEL"
    PATH=/sbin:/bin:/usr/sbin:/usr/bin softsensor --version

    step "Root commissions it from files that only root can read"
    softsensor simulate --history history --save-config simulated.toml
    softsensor simulate >simulator.log &
    until grep -q Ready simulator.log; do sleep 0.2 && kill -0 $!; done
    sed -i '/^state_dir/d' simulated.toml
    (umask 077 && softsensor init --from simulated.toml)
    softsensor import --tags history/tags.csv --assays history/assays.csv
    softsensor token add desk --role operator >/dev/null
    softsensor cert create
    [ -f /var/lib/softsensor/pki/own/key.pem ] || fail "the certificate is not the service's"
    [ -z "$(find /var/lib/softsensor ! -user softsensor)" ] || fail "root has left files in the state folder"
    systemctl restart softsensor
    has_a_value
    softsensor check

    step "An upgrade that would refuse the config changes nothing"
    printf '\nno_such_key = 1\n' >>"$config"
    refused no_such_key "$install"
    sed -i '$d' "$config"
    [ "$(echo /opt/softsensor/releases/*)" = "$first" ] || fail "a refused release was left behind"

    step "An upgrade that does not start is undone"
    touch /run/fail-once
    refused "the old one runs again" "$install"
    grep -q "$first" "/proc/$(cat /run/service.pid)/cmdline" || fail "the old release does not run"

    step "An upgrade, from a checkout, keeps the config and the store, and runs the new release"
    PIP_NO_INDEX=1 PIP_FIND_LINKS="$1/wheels $PWD/build-wheels" checkout/deploy/install.sh
    ! grep -q "$first" "/proc/$(cat /run/service.pid)/cmdline" || fail "the old release still runs"
    has_a_value
    grep desk <<<"$(softsensor token list)"
    ls /var/backups/softsensor/before-*/records.db
}

if [ "${1-}" = --isolated ]; then
    # As the first process of its own namespace, it takes all that it started with it.
    [ $$ = 1 ] || fail "--isolated is for this script's own use"
    isolate
    installs_and_upgrades "$2"
    exit
fi

script=$(readlink -f "$0")
top=$(dirname "$(dirname "$script")")
scratch=$(mktemp -d -p /tmp)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

step "The bundle builds"
archive=$("$top/deploy/bundle.sh" .)
du -h "$archive"
tar -xzf "$archive"
bundle=${archive%.tar.gz}
git clone --quiet "$top" checkout
"$PYTHON" -m venv tools
tools/bin/pip download --quiet --dest build-wheels setuptools
unshare --mount --net --pid --fork --kill-child --mount-proc "$script" --isolated "$bundle"
step "The wheel runs the demo"
runs_the_demo from-wheel "$(echo "$bundle"/wheels/softsensor_daemon-*.whl)"
step "A git URL runs the demo"
runs_the_demo from-git "git+file://$scratch/checkout"
echo "All passed."
