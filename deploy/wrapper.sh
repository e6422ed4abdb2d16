#!/bin/sh
# Installed as /usr/local/bin/softsensor. For root it works on the service's config and state.
set -u
program=/opt/softsensor/current/bin/softsensor
config=/etc/softsensor/softsensor.toml

[ "$(id -u)" = 0 ] || exec "$program" "$@"

if [ -z "${SOFTSENSOR_CONFIG-}${SOFTSENSOR_URL-}" ] && { [ -f "$config" ] || [ "${1-}" = init ]; }; then
    export SOFTSENSOR_CONFIG="$config"
fi

case "${1-}" in
check | run) exec setpriv --reuid softsensor --regid softsensor --init-groups "$program" "$@" ;;
demo | simulate) exec "$program" "$@" ;;
init) umask 027 ;; # the service's group must be able to read the config
esac

# The rest stay root, to reach the caller's files. Whatever they make in the state folder goes to the service.
trap 'chown -R --from=root softsensor: /var/lib/softsensor/' EXIT
trap : HUP INT TERM
"$program" "$@"
