# shellcheck shell=bash
# Messages, background daemons and waiting.

say() { echo "lab: $*" >&2; }

die() {
  say "$*"
  exit 1
}

declare -A daemons=() # log name -> PID

# daemon NAME CMD...: start CMD in the background with a log of its own.
daemon() {
  "${@:2}" &>"/var/log/$1.log" &
  daemons[$1]=$!
}

# await WHAT CMD...: retry CMD for up to two minutes, or until a daemon exits.
await() {
  local what=$1 name deadline=$((SECONDS + 120))
  shift
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || die "timed out waiting for $what"
    for name in "${!daemons[@]}"; do
      kill -0 "${daemons[$name]}" 2>/dev/null ||
        die "$name exited: $(tail -n 3 "/var/log/$name.log")"
    done
    sleep 0.2
  done
}
