# shellcheck shell=bash
# `lab install`: the only command that uses the network. Each step is skipped once it is done.

# Debian 12 fixes the upstream versions of these (containerd 1.6, runc 1.1, CNI plugins 1.1).
APT_PACKAGES=(busybox-static catatonit conntrack containerd containernetworking-plugins
  iproute2 iptables jq mmdebstrap openssl procps python3-pip runc util-linux)

conda_installer() { type -P micromamba || type -P mamba || type -P conda; }

install_debian_packages() {
  local package missing=()
  for package in "${APT_PACKAGES[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing Debian packages: ${missing[*]}"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" \
    >/dev/null
}

install_kubernetes() {
  [[ ! -e $TOOLS/.complete ]] || return 0
  say "installing Kubernetes $K8S_VERSION"
  rm -rf "$TOOLS"
  "$(conda_installer)" create --quiet --yes --override-channels --channel conda-forge \
    --prefix "$TOOLS" kubernetes-{server,node,client}"=$K8S_VERSION" etcd=3.4.16 coredns=1.8.4
  touch "$TOOLS/.complete"
}

# build_image RECIPE [FOLDER]
build_image() {
  local out=$IMAGES/${2:-$1} root=$IMAGES/rootfs config
  [[ ! -s $out/config.json ]] || return 0
  say "building the ${2:-$1} image"
  rm -rf --one-file-system "$root"
  mkdir -p "$root"
  config=$("recipe_$1" "$root")
  pack "$root" "$out" "$config"
  rm -rf --one-file-system "$root"
}

cmd_install() {
  local lock
  umask 022 # the images' users must be able to read them
  mkdir -p "$LAB_CACHE"
  exec {lock}<"$LAB_CACHE"
  flock "$lock"
  install_debian_packages
  install_kubernetes
  build_image pause
  build_image busybox
  build_image redis
  build_image ray "ray-$LAB_RAY_VERSION"
  [[ -d $STORE ]] || build_store
}
