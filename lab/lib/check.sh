# shellcheck shell=bash
# `lab check`: what this machine lacks. Each lacks_* function prints one line per need.

lacks_tools() {
  hash apt-get dpkg-query unshare 2>/dev/null ||
    echo "Debian's apt-get, dpkg-query and unshare: use Debian 12, a virtual machine will do"
  [[ -e $TOOLS/.complete ]] || conda_installer >/dev/null ||
    echo "micromamba, mamba or conda on PATH, to install Kubernetes from conda-forge"
}

lacks_privileges() {
  if ((EUID != 0)); then
    echo "root, to make namespaces, mounts and cgroups: run it with sudo"
  elif ! unshare --net --mount --pid --uts --ipc --cgroup --fork --mount-proc true 2>/dev/null; then
    echo "network, mount, PID, UTS, IPC and cgroup namespaces: a container must be privileged"
  else
    lacks_cgroups
  fi
}

cmd_check() {
  local needs
  mapfile -t needs < <(lacks_privileges; lacks_tools)
  ((${#needs[@]})) || return 0
  say "cannot run here. It needs:"
  printf '  - %s\n' "${needs[@]}" >&2
  exit 1
}
