"""Write the operator's image as an OCI archive. The same inputs give the same bytes."""

import argparse
import hashlib
import io
import json
import tarfile
from pathlib import Path, PurePosixPath
from typing import Any

MEDIA_TYPE = "application/vnd.oci.image"
ENTRYPOINT = "rayway"
# What KubeRay's manifests run.
KUBERAY_COMMAND = "manager"
CA_BUNDLE = "etc/ssl/certs/ca-certificates.crt"
# Newer than the rules that the binary has from its compiler.
TIME_ZONES = "usr/share/zoneinfo/tzdata.zi"


def archive(files: dict[str, bytes], executable: str = "", alias: str = "") -> bytes:
    """Everything is owned by root and dated 1970, which are TarInfo's defaults."""
    folders = {str(folder) for name in files for folder in PurePosixPath(name).parents[:-1]}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name in sorted(folders | files.keys()):
            content = files.get(name, b"")
            member = tarfile.TarInfo(name)
            member.size = len(content)
            member.type = tarfile.DIRTYPE if name in folders else tarfile.REGTYPE
            member.mode = 0o755 if name in folders or name == executable else 0o644
            tar.addfile(member, io.BytesIO(content))
        if alias:
            link = tarfile.TarInfo(alias)
            link.type, link.linkname = tarfile.SYMTYPE, executable
            tar.addfile(link)
    return buffer.getvalue()


def encode(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def blob_path(descriptor: dict[str, Any]) -> str:
    return f"blobs/{descriptor['digest'].replace(':', '/')}"


def image(binary: bytes, ca_bundle: bytes, time_zones: bytes, version: str) -> bytes:
    files = {"oci-layout": encode({"imageLayoutVersion": "1.0.0"})}

    def add_blob(kind: str, content: bytes) -> dict[str, Any]:
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        descriptor = {"mediaType": f"{MEDIA_TYPE}.{kind}", "digest": digest, "size": len(content)}
        files[blob_path(descriptor)] = content
        return descriptor

    # Uncompressed, because compressed bytes differ between versions of zlib.
    root = {ENTRYPOINT: binary, CA_BUNDLE: ca_bundle, TIME_ZONES: time_zones}
    layer = add_blob("layer.v1.tar", archive(root, executable=ENTRYPOINT, alias=KUBERAY_COMMAND))
    platform = {"architecture": "amd64", "os": "linux"}
    process = {
        "Entrypoint": [f"/{ENTRYPOINT}"],
        "User": "65532:65532",
        "Labels": {
            "org.opencontainers.image.title": "rayway",
            "org.opencontainers.image.version": version,
        },
    }
    rootfs = {"type": "layers", "diff_ids": [layer["digest"]]}
    config = add_blob("config.v1+json", encode({**platform, "config": process, "rootfs": rootfs}))
    contents = {"config": config, "layers": [layer]}
    manifest = add_blob(
        "manifest.v1+json",
        encode({"schemaVersion": 2, "mediaType": f"{MEDIA_TYPE}.manifest.v1+json", **contents}),
    )
    names = {
        "io.containerd.image.name": f"docker.io/library/rayway:{version}",
        "org.opencontainers.image.ref.name": version,
    }
    files["index.json"] = encode(
        {
            "schemaVersion": 2,
            "mediaType": f"{MEDIA_TYPE}.index.v1+json",
            "manifests": [{**manifest, "platform": platform, "annotations": names}],
        }
    )
    # What `docker load` reads.
    paths = {"Config": blob_path(config), "Layers": [blob_path(layer)]}
    files["manifest.json"] = encode([{"RepoTags": [f"rayway:{version}"], **paths}])
    return archive(files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--ca-bundle", type=Path, required=True)
    parser.add_argument("--time-zones", type=Path, required=True)
    parser.add_argument("--version", required=True)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    paths = (arguments.binary, arguments.ca_bundle, arguments.time_zones)
    binary, ca_bundle, time_zones = (path.read_bytes() for path in paths)
    arguments.output.write_bytes(image(binary, ca_bundle, time_zones, arguments.version))


if __name__ == "__main__":
    main()
