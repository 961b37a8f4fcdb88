# shellcheck shell=bash
# What is in each image. recipe_NAME ROOT fills the folder ROOT and prints the image's config.

recipe_pause() {
  cp /usr/bin/catatonit "$1/pause"
  echo '{"Entrypoint": ["/pause", "-P"], "User": "65535"}'
}

recipe_busybox() {
  local root=$1 applet
  install -d -m 1777 "$root/tmp"
  install -D /bin/busybox "$root/bin/busybox"
  for applet in $(/bin/busybox --list); do
    [[ $applet == busybox ]] || ln -s busybox "$root/bin/$applet"
  done
  echo '{"Cmd": ["sh"], "Env": ["PATH=/bin"]}'
}

# debian ROOT PACKAGES: a minimal Debian 12 with the comma-separated PACKAGES.
debian() { unshare --mount mmdebstrap --quiet --variant=essential --include="$2" bookworm "$1"; }

recipe_redis() {
  debian "$1" redis-server >&2
  install -d -m 1777 "$1/data"
  jq -n --arg path "PATH=$SYSTEM_PATH" \
    '{Cmd: ["redis-server", "--protected-mode", "no"], WorkingDir: "/data", Env: [$path]}'
}

# Ray's own image keeps Python at this prefix, and manifests in the wild rely on that.
recipe_ray() {
  local root=$1 prefix=/home/ray/anaconda3 wanted="ray[default,serve]==$LAB_RAY_VERSION"
  {
    debian "$root" ca-certificates,curl,libstdc++6,netbase,openssl,passwd,procps,python3-venv,wget
    chroot "$root" /usr/sbin/useradd --create-home --uid 1000 --gid 100 --shell /bin/bash ray
    # Downloaded from outside, where the user's pip settings and certificates apply.
    /usr/bin/python3 -m pip download --quiet --only-binary :all: --python-version 3.11 \
      --dest "$root/wheels" "$wanted"
    chroot "$root" /usr/bin/python3 -m venv "$prefix"
    # pip byte-compiles what it installs; otherwise every pod would compile Ray as it starts.
    chroot "$root" "$prefix/bin/pip" --isolated install --quiet --no-cache-dir --no-index \
      --find-links /wheels "$wanted"
    # A missing library should fail here, not in a pod.
    unshare --net chroot "$root" "$prefix/bin/python" -c 'import ray.serve'
  } >&2
  rm -r "$root/wheels"
  echo "export PATH=$prefix/bin:\$PATH" >"$root/etc/profile.d/ray.sh"
  # Without this file Ray's dashboard asks cloud metadata addresses which cloud it is on.
  echo '{}' >"$root/home/ray/ray_bootstrap_config.yaml"
  chown -hR 1000:100 "$root/home/ray"
  jq -n --arg path "PATH=$prefix/bin:$SYSTEM_PATH" '{
    User: "1000", WorkingDir: "/home/ray", Cmd: ["/bin/bash"],
    Env: [$path, "HOME=/home/ray", "LANG=C.UTF-8", "RAY_USAGE_STATS_ENABLED=0"]}'
}
