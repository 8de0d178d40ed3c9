#!/bin/bash
# Runs an xactsim scenario on a real server, with PostgreSQL's own programs.
#
# PGHOST, PGPORT and PGUSER choose the server, which should have the settings in postgresql.conf. A standby is
# STANDBY_PGHOST and STANDBY_PGPORT. The run creates its own database, and stops if that name is taken.
set -euo pipefail
cd "$(dirname "$0")"
export PGDATABASE="${XACTSIM_DATABASE:-xactsim_$$}"
declare -A pid
failed=0

finish() {
  local status=$?
  for group in "${!pid[@]}"; do
    kill "${pid[$group]}" 2> /dev/null || true
  done
  dropdb --force -- "$PGDATABASE"
  exit $((status == 0 ? failed : status))
}

# on SERVER COMMAND...: becomes the command, pointed at the primary or the standby.
on() {
  if [ "$1" = standby ]; then
    export PGHOST="${STANDBY_PGHOST:?set it to the host of the standby}" PGPORT="${STANDBY_PGPORT:-5432}"
  fi
  shift
  exec "$@"
}

ask() { (on "$1" psql -XAt -c "$2"); }

# start GROUP SERVER DELAY OPTIONS PGBENCH_ARGUMENT...
start() {
  : > "$1.log"
  (sleep "$3" && PGAPPNAME="$1" PGOPTIONS="$4" on "$2" pgbench "${@:5}") >> "$1.log" 2>&1 &
  pid[$1]=$!
}

# await_ready GROUP SERVER CLIENTS: until the group has ended, or each client has begun to sleep.
await_ready() {
  local marked asleep
  while kill -0 "${pid[$1]}" 2> /dev/null; do
    marked=$(sed -n 's/^debug(script=.* int //p' "$1.log" | sort -u | wc -l)
    asleep=$(ask "$2" "SELECT count(*) FROM pg_stat_activity WHERE application_name = '$1' AND wait_event = 'PgSleep'")
    if ((marked + asleep >= $3)); then
      return
    fi
    sleep 0.1
  done
  wait "${pid[$1]}" || { cat "$1.log" && exit 1; }
}

await_standby() {
  local position
  position=$(ask primary 'SELECT pg_current_wal_lsn()')
  until [ "$(PGDATABASE=postgres ask standby "SELECT pg_last_wal_replay_lsn() >= '$position'")" = t ]; do
    sleep 0.1
  done
}

report() {
  wait "${pid[$1]}" || failed=1
  printf '== %s\n' "$1"
  cat "$1.log"
}

createdb -- "$PGDATABASE"
trap finish EXIT
