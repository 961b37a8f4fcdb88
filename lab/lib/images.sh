# shellcheck shell=bash
# Packing folders as images and handing images to containerd.

# pack ROOTFS OUT CONFIG: write a one-layer image, in `docker save` layout, to the folder OUT.
pack() {
  local rootfs=$1 out=$2 config=$3 digest
  mkdir -p "$out"
  digest=$(tar -C "$rootfs" --numeric-owner -c . | tee "$out/layer.tar" | openssl sha256 -r)
  jq -n --arg arch "$(dpkg --print-architecture)" --arg layer "sha256:${digest%% *}" \
    --argjson config "$config" \
    '{os: "linux", architecture: $arch, $config, rootfs: {type: "layers", diff_ids: [$layer]}}' \
    >"$out/config.json"
}

# archive FOLDER TAG...: print a packed image as an archive that names it by each TAG.
archive() {
  local image=$1 manifest
  manifest=$(mktemp -d)
  jq -n '[{Config: "config.json", Layers: ["layer.tar"], RepoTags: $ARGS.positional}]' \
    --args "${@:2}" >"$manifest/manifest.json"
  tar -c -C "$manifest" manifest.json -C "$image" config.json layer.tar
  rm -r "$manifest"
}

IMPORT=(ctr --namespace k8s.io images import -)

import_archive() { inside "${IMPORT[@]}" >/dev/null; }

present() { inside ctr --namespace k8s.io images list --quiet | grep "/$1\$" >/dev/null; }

# provide FOLDER TAG...: import a packed image, unless it has just its usual tag and is there.
provide() {
  [[ -s $1/config.json ]] || die "$2 is not built: run 'lab install' with the same settings"
  if (($# > 2)) || ! present "$2"; then
    archive "$@" | import_archive
  fi
}

cmd_image() {
  local packed
  running || die "not up: run 'lab up'"
  case ${1-}:$# in
    ray:*) provide "$IMAGES/ray-$LAB_RAY_VERSION" "rayproject/ray:$LAB_RAY_VERSION" "${@:2}" ;;
    redis:*) provide "$IMAGES/redis" redis:7 "${@:2}" ;;
    archive:2)
      [[ -f $2 ]] || die "$2 is not a file"
      import_archive <"$2" || die "$2 is not an OCI or 'docker save' archive"
      ;;
    rootfs:[12]) bad_usage ;;
    rootfs:*)
      [[ -d $2 ]] || die "$2 is not a folder"
      packed=$(mktemp -d "$LAB_STATE/image.XXXXXX")
      pack "$2" "$packed" "${LAB_IMAGE_CONFIG:-"{\"Env\": [\"PATH=$SYSTEM_PATH\"]}"}"
      archive "$packed" "${@:3}" | import_archive
      rm -r "$packed"
      ;;
    *) bad_usage ;;
  esac
}
