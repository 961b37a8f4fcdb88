# shellcheck shell=bash disable=SC2034
# What the user may set, and the versions, paths and addresses that the other files share.

: "${LAB_CACHE:=${XDG_CACHE_HOME:-$HOME/.cache}/rayway-lab}"
: "${LAB_STATE:=/tmp/rayway-lab}"
: "${LAB_CPUS:=64}"
: "${LAB_MEMORY_GIB:=256}"
: "${LAB_DNS_CACHE:=on}"
: "${LAB_DOMAIN:=cluster.local}"
: "${LAB_IP_FAMILY:=IPv4}"
: "${LAB_RAY_VERSION:=2.61.0}"
LAB_CACHE=$(realpath -m "$LAB_CACHE")
LAB_STATE=$(realpath -m "$LAB_STATE")

K8S_VERSION=1.34.3
TOOLS=$LAB_CACHE/k8s-$K8S_VERSION
NGINX=$LAB_CACHE/nginx
UV_VERSION=0.9.9
UV=$LAB_CACHE/uv-$UV_VERSION
OTHER_PYTHON=3.12.12
# Named after the recipes, so that changing one rebuilds the images.
IMAGES=$LAB_CACHE/images-$(sha256sum <"$LAB_HOME/lib/recipes.sh" | cut -c1-12)
STORE=$IMAGES/store-$LAB_RAY_VERSION
SYSTEM_PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# These exist only inside the lab. The files in config/ repeat them.
NODE_IP=10.200.0.1
INGRESS_IP=10.200.0.2
MACHINE_IP=10.200.0.3
LAPTOP_ROUTER_IP=10.201.0.1
LAPTOP_IP=10.201.0.2
SERVICE_CIDR=10.96.0.0/16
API_SERVICE_IP=10.96.0.1
DNS_IP=10.96.0.10
# The node's address in Kubernetes. It keeps NODE_IP too, for kubectl and the hosts.
KUBELET_IP=$NODE_IP
if [[ $LAB_IP_FAMILY == IPv6 ]]; then
  SERVICE_CIDR=fd00:96::/112
  API_SERVICE_IP=fd00:96::1
  DNS_IP=fd00:96::a
  KUBELET_IP=fd00:200::1
fi
PKI=/run/pki
CONFIG=/run/config

check_settings() {
  local path label='[a-z0-9]([a-z0-9-]*[a-z0-9])?'
  [[ $LAB_CPUS,$LAB_MEMORY_GIB =~ ^[1-9][0-9]*,[1-9][0-9]*$ ]] ||
    die "LAB_CPUS and LAB_MEMORY_GIB take a whole number above 0"
  [[ $LAB_DNS_CACHE =~ ^(on|off)$ ]] || die "LAB_DNS_CACHE takes on or off"
  [[ $LAB_IP_FAMILY =~ ^IPv[46]$ ]] || die "LAB_IP_FAMILY takes IPv4 or IPv6"
  [[ $LAB_DOMAIN =~ ^$label(\.$label)*$ ]] || die "LAB_DOMAIN takes a DNS name, as in cluster.local"
  [[ $LAB_RAY_VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] ||
    die "LAB_RAY_VERSION takes a release, as in 2.54.0"
  for path in "$LAB_STATE" "$LAB_CACHE" "$LAB_HOME"; do
    [[ ! $path/ =~ ^/(run|var/lib|var/log)/ ]] ||
      die "$path would be hidden inside the lab: keep it out of /run, /var/lib and /var/log"
  done
}
