# shellcheck shell=bash disable=SC2154
# A worker's preStop hook, which is given Ray's deadline in $seconds, or 0 for none. It tells Ray to
# put nothing new on this node, and waits for the raylet, which ends once it holds no task, actor
# or object. kubelet cuts it short.

exec {silent}<> <(:) 2>/dev/null

for process in /proc/[0-9]*; do
  mapfile -d '' words <"$process/cmdline" || continue
  [[ ${words[0]} == */raylet || "${words[1]} ${words[2]}" == */ray\ start ]] || continue
  mapfile -d '' found <"$process/environ" || continue
  # Under hostPID other pods' processes show too.
  [[ " ${found[*]} " == *" RAY_CLOUD_INSTANCE_ID=$RAY_CLOUD_INSTANCE_ID "* ]] || continue
  if [[ ${words[0]} == */raylet ]]; then
    raylet=$process flags=("${words[@]}") variables=("${found[@]}")
  else
    starter=${process##*/}
  fi
done

for flag in "${flags[@]}"; do
  case $flag in
    --gcs-address=*) address=${flag#*=} ;;
    --node_id=*) id=${flag#*=} ;;
    --node_ip_address=* | --node-name=?*) name=${flag#*=} ;;
    --python_worker_command=*) python=${flag#*=} ;;
  esac
done

# Reason 2, preemption, is the one that a busy node accepts. An older raylet is not given its id,
# and Ray 2.9 takes no deadline.
request='import signal, sys, time
signal.alarm(30)
address, id, name, seconds = sys.argv[1:]
end = [int(seconds) and int(time.time() + int(seconds)) * 1000]
import ray
gcs = ray._raylet.GcsClient(address=address)
id = id or next(key.hex() for key, node in gcs.get_all_node_info().items()
if node["state"] == 0 and node["node_name"].decode() == name)
gcs.drain_node(id, 2, "Its pod is being deleted.", *end[ray.__version__.startswith("2.9."):])'

# When the whole cluster goes, the kernel is the first to know, and nothing is worth waiting for.
has_head() {
  local file table
  for file in /proc/net/tcp /proc/net/tcp6; do
    read -rd '' table <"$file"
    [[ $table == *":$port 01 "* ]] && return
  done
}

if [[ $raylet ]]; then
  [[ $starter ]] && exec >>"/proc/$starter/fd/1"
  echo "Draining this Ray node."
  # The container's command may have set up Python, TLS or the token: the raylet has them all.
  (cd / && export "${variables[@]}"; exec "${python%% *}" -c "$request" "$address" "$id" "$name" "$seconds" 2>&1) &
  asker=$!
  printf -v port %04X "${address##*:}"
  while read -rd '' _ <"$raylet/cmdline" && has_head; do
    if [[ $asker ]] && ! kill -0 "$asker"; then
      wait "$asker" || { echo "Ray did not take the request to drain." && break; }
      asker=
    fi
    read -rt 0.1 -u "$silent"
  done
  kill "$asker"
fi

# A shell that is the container's first process passes on no signal, and would sit out the grace period.
((starter > 1)) && kill "$starter"
exit 0
