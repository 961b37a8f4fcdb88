# shellcheck shell=bash
# The lab's cgroups, on hosts with v1 (or hybrid) and with v2. $LAB_STATE/cgroups lists them.

CGROUPS=/sys/fs/cgroup
CONTROLLERS=(cpu cpuset memory pids)

cgroup_v2() { [[ -e $CGROUPS/cgroup.controllers ]]; }

# Prints "CONTROLLERS PATH" for each v1 hierarchy that this process is in.
v1_hierarchies() { awk -F: '$2 != "" { print $2, $3 }' /proc/self/cgroup; }

usable_controller() {
  if cgroup_v2; then
    [[ -w $CGROUPS ]] && grep -qw "$1" "$CGROUPS/cgroup.controllers"
  else
    [[ -w $CGROUPS/$1/cgroup.procs ]]
  fi
}

lacks_cgroups() {
  local controller
  for controller in "${CONTROLLERS[@]}"; do
    usable_controller "$controller" ||
      echo "the $controller cgroup controller, mounted writable under $CGROUPS"
  done
  # Only the kernel's true root, which has no cgroup.type, may hold processes and delegate too.
  if [[ -e $CGROUPS/cgroup.type && -n $(<"$CGROUPS/cgroup.procs") ]]; then
    echo "a top cgroup without processes: start this container in the host's cgroup namespace"
  fi
}

delegate() { echo "${CONTROLLERS[*]/#/+}" >"$1/cgroup.subtree_control"; }

make_cgroup() {
  mkdir "$1"
  echo "$1" >>"$LAB_STATE/cgroups"
}

# With v1 the lab nests under the caller, whose limits still apply. v2 forbids that for a cgroup
# with processes in it, so there the lab sits at the top.
make_cgroups() {
  local controllers path parent name=rayway-lab-$$
  if cgroup_v2; then
    delegate "$CGROUPS"
    make_cgroup "$CGROUPS/$name"
    return
  fi
  while read -r controllers path; do
    parent=$CGROUPS/${controllers#name=}${path%/}
    make_cgroup "$parent/$name"
    if [[ $controllers == *cpuset* ]]; then
      cat "$parent/cpuset.cpus" >"$parent/$name/cpuset.cpus"
      cat "$parent/cpuset.mems" >"$parent/$name/cpuset.mems"
    fi
  done < <(v1_hierarchies)
}

join_cgroups() {
  local cgroup
  while read -r cgroup; do
    echo $$ >"$cgroup/cgroup.procs"
  done <"$LAB_STATE/cgroups"
}

# The daemons get a cgroup of the highest weight: pods weigh as much as the advertised CPUs, and
# would starve them.
join_daemons() {
  mkdir "$1/daemons"
  echo $$ >"$1/daemons/cgroup.procs"
}

# Mounted afresh in a cgroup namespace, each hierarchy shows only the lab's own subtree.
mount_cgroups() {
  local controllers options folder
  if cgroup_v2; then
    mount -t sysfs sysfs /sys
    mount -t cgroup2 cgroup2 "$CGROUPS"
    join_daemons "$CGROUPS"
    delegate "$CGROUPS"
    echo 10000 >"$CGROUPS/daemons/cpu.weight"
    return
  fi
  mount -t sysfs sysfs /sys
  mount -t tmpfs -o mode=755 tmpfs "$CGROUPS"
  while read -r controllers _; do
    options=$controllers
    [[ $controllers != name=* ]] || options=none,$controllers
    folder=$CGROUPS/${controllers#name=}
    mount --mkdir -t cgroup -o "$options" cgroup "$folder"
    if [[ -e $folder/cpu.shares ]]; then
      join_daemons "$folder"
      echo 262144 >"$folder/daemons/cpu.shares"
    fi
  done < <(v1_hierarchies)
}

remove_cgroup() { [[ ! -d $1 ]] || find "$1" -depth -type d -exec rmdir {} +; }

remove_cgroups() {
  local cgroup
  while read -r cgroup; do
    await "$cgroup to empty" remove_cgroup "$cgroup"
  done <"$LAB_STATE/cgroups"
}
