# shellcheck shell=bash
# The store: containerd's folder with the lab's images unpacked, made once and shared by all labs.

# Runs as PID 1 of its own namespaces, so containerd ends with it.
cmd_store() {
  [[ $$ == 1 ]] || die "_store is started by 'lab install'"
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /var/log
  daemon containerd containerd --config "$LAB_HOME/config/containerd.toml" --root "$1"
  await containerd test -S /run/containerd/containerd.sock
  archive "$IMAGES/pause" localhost/pause:lab | "${IMPORT[@]}"
  archive "$IMAGES/busybox" busybox:{1.28,1.35} | "${IMPORT[@]}"
  archive "$IMAGES/redis" redis:{7,7.0} | "${IMPORT[@]}"
  archive "$IMAGES/ray-$LAB_RAY_VERSION" "rayproject/ray:$LAB_RAY_VERSION" | "${IMPORT[@]}"
}

build_store() {
  rm -rf --one-file-system "$STORE.partial"
  unshare --net --mount --pid --kill-child --mount-proc \
    "$LAB_SCRIPT" _store "$STORE.partial" >/dev/null
  mv "$STORE.partial" "$STORE"
}

# borrow_store ROOT: give a lab its own copy of the store's databases and links to the rest.
# containerd never changes a blob or an unpacked layer, and deleting one only removes the link.
borrow_store() {
  local root=$1 folder
  mkdir "$root"
  for folder in io.containerd.{content.v1.content/blobs/sha256,snapshotter.v1.overlayfs/snapshots}; do
    mkdir -p "$root/$folder"
    ln -s "$STORE/$folder"/* "$root/$folder"
  done
  (cd "$STORE" && cp --parents \
    io.containerd.{metadata.v1.bolt/meta,snapshotter.v1.overlayfs/metadata}.db "$root")
}
