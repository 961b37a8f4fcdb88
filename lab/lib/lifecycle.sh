# shellcheck shell=bash
# The lab from outside: up, exec and down.

# A PID with its start time cannot be mistaken for a later process that reuses the number.
fingerprint() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'; }

# Succeeds if the lab is alive, leaving the host's id of its PID 1 in $init.
running() {
  local started
  [[ -O $LAB_STATE && -s $LAB_STATE/init ]] && read -r init started <"$LAB_STATE/init" &&
    [[ $(fingerprint "$init") == "$started" ]]
}

stopped() { ! running; }

inside() { (cmd_exec "$@"); }

# enter PROC ENV_ARGUMENT...: become `env` in the namespaces of the process with that /proc folder.
enter() {
  exec nsenter --net="$1/ns/net" --mount="$1/ns/mnt" --pid="$1/ns/pid" --uts="$1/ns/uts" \
    --ipc="$1/ns/ipc" setpriv --pdeathsig TERM env --chdir "$PWD" "${@:2}"
}

cmd_exec() {
  (($#)) || die "exec needs a command"
  running || die "not up: run 'lab up'"
  enter "/proc/$init" KUBECONFIG="$PKI/admin.conf" KUBECACHEDIR=/run/kubectl \
    PATH="$TOOLS/bin:$PATH" RAY_USAGE_STATS_ENABLED=0 "$@"
}

launch() {
  cd / || return
  exec setsid env -i HOME=/run PATH="$TOOLS/bin:$SYSTEM_PATH" \
    LAB_CACHE="$LAB_CACHE" LAB_STATE="$LAB_STATE" LAB_CPUS="$LAB_CPUS" LAB_DOMAIN="$LAB_DOMAIN" \
    LAB_MEMORY_GIB="$LAB_MEMORY_GIB" LAB_DNS_CACHE="$LAB_DNS_CACHE" LAB_IP_FAMILY="$LAB_IP_FAMILY" \
    unshare --net --mount --pid --uts --ipc --kill-child "$LAB_SCRIPT" _enter
}

cmd_up() {
  local launcher
  [[ -d $STORE ]] || die "Ray $LAB_RAY_VERSION is not installed: run 'lab install' first"
  stopped || die "already up: run 'lab down', or choose another LAB_STATE"
  mkdir -m 700 "$LAB_STATE" || die "run 'lab down', or choose another LAB_STATE"
  touch "$LAB_STATE/cgroups"
  mkdir "$LAB_STATE"/{lib,log}
  borrow_store "$LAB_STATE/lib/containerd"
  make_cgroups

  launch </dev/null &>"$LAB_STATE/log/boot.log" &
  launcher=$!
  until [[ -e $LAB_STATE/ready ]]; do
    if ! kill -0 "$launcher" 2>/dev/null; then
      tail "$LAB_STATE/log/boot.log" >&2
      die "start-up failed: see $LAB_STATE/log, then run 'lab down'"
    fi
    sleep 0.1
  done
}

# When PID 1 of a PID namespace dies the kernel ends every other process in it, and the
# mounts and namespaces go with the last of them.
cmd_down() {
  [[ -e $LAB_STATE ]] || return 0
  [[ -O $LAB_STATE && -f $LAB_STATE/cgroups ]] || die "$LAB_STATE is not a lab's state folder"
  if running; then
    kill -KILL "$init"
    await "the lab to end" stopped
  fi
  remove_cgroups
  rm -rf --one-file-system "$LAB_STATE"
}
