# shellcheck shell=bash
# kubelet, and the larger machine that it is shown.

# cover FILE: replace FILE with standard input, in this mount namespace only.
cover() {
  local copy
  copy=$(mktemp /run/cover.XXXXXX)
  cat >"$copy"
  mount --bind "$copy" "$1"
}

# Runs in a mount namespace of its own, so only kubelet sees these fictions.
cmd_kubelet() {
  local setting online cpu cpus=/sys/devices/system/cpu
  # kubelet wants these host-wide values; it is shown them instead of setting them.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    cover "/proc/sys/${setting%=*}" <<<"${setting#*=}"
  done
  # The node's capacity is read from these files.
  sed "s/^MemTotal:.*/MemTotal: $((LAB_MEMORY_GIB << 20)) kB/" /proc/meminfo | cover /proc/meminfo
  # kubelet counts offline CPUs as capacity but puts only online ones in its cpuset.
  online=$(<"$cpus/online")
  mount -t tmpfs tmpfs /sys/devices/system
  for ((cpu = 0; cpu < LAB_CPUS; cpu++)); do
    mkdir -p "$cpus/cpu$cpu/topology"
    echo "$cpu" >"$cpus/cpu$cpu/topology/core_id"
    echo 0 >"$cpus/cpu$cpu/topology/physical_package_id"
  done
  echo "$online" >"$cpus/online"
  exec kubelet --config "$CONFIG/kubelet.yaml" --kubeconfig "$PKI/kubelet.conf" \
    --node-ip "$KUBELET_IP"
}
