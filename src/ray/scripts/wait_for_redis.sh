# shellcheck shell=bash disable=SC2154,SC2034
# Runs in the head's own shell, before `ray start`, and follows reach.sh. An init container could
# reach neither a Redis in a sidecar nor, under a mesh, any other.
wait_for_redis() {
  local address=${RAY_REDIS_ADDRESS%%,*} server=Redis silence=0.05 host port step said silent
  address=${address##*[/@]}
  host=${address%:*} port=${address##*:}
  # Ray says what is wrong with any other address.
  [[ $port =~ ^[0-9]+$ ]] || return 0
  exec {silent}<> <(:)
  trap 'exit 143' TERM
  until reach "${host//[][]/}"; do
    [[ $step == "$said" ]] || echo "Waiting for Redis. $step"
    said=$step
    read -rt 0.2 -u "$silent"
  done
  echo "Redis answers."
  trap - TERM
  exec {silent}>&-
}
wait_for_redis
