# shellcheck shell=bash
# What keeps the lab apart from the host: its own files and a network that leads nowhere.

# Cover every path that the daemons write to regardless of their flags.
boot_mounts() {
  local folder resolv
  resolv=$(realpath -m /etc/resolv.conf)
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir -p "${resolv%/*}"
  [[ -e $resolv ]] || touch "$resolv"
  printf '%s\n' "nameserver $DNS_IP" "options ndots:5" \
    "search default.svc.$LAB_DOMAIN svc.$LAB_DOMAIN $LAB_DOMAIN" | cover "$resolv"
  for folder in lib log; do
    mount --bind "$LAB_STATE/$folder" "/var/$folder"
  done
  mount --make-shared /var/lib # kubelet's volume mounts must reach containerd
}

# No interface leads out and there is no default route. The REJECT rules only make a pod's
# attempt fail at once instead of timing out.
boot_network() {
  hostname lab
  ip link set lo up
  ip link add lan type bridge
  ip address add "$NODE_IP/24" dev lan
  ip link set lan up
  sysctl -qw net.ipv4.ip_forward=1
  if [[ $LAB_IP_FAMILY == IPv4 ]]; then
    route_services -4 iptables
  else
    sysctl -qw net.ipv6.conf.all.forwarding=1 net.ipv6.conf.{all,default}.accept_dad=0
    ip address add "$KUBELET_IP/64" dev lan nodad
    route_services -6 ip6tables
  fi
}

# route_services IP_OPTION IPTABLES
route_services() {
  ip "$1" route add "$SERVICE_CIDR" dev lan
  ip "$1" route add default dev lo table 100
  ip "$1" rule add iif cni0 lookup 100 priority 40000
  "$2" -A FORWARD -o lo -p tcp -j REJECT --reject-with tcp-reset
  "$2" -A FORWARD -o lo -j REJECT
}
