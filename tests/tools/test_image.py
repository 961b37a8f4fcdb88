import hashlib
import io
import json
import tarfile

from tools.image import image


def unpack(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        # Nothing of the machine or the moment gets in, so the archive is reproducible.
        assert {(member.mtime, member.uid, member.uname) for member in tar} == {(0, 0, "")}
        return {
            member.name: (member.mode, tar.extractfile(member).read())
            for member in tar
            if member.isfile()
        }


def test_the_index_leads_to_a_binary_run_without_root():
    files = unpack(image(b"program", b"roots", b"zones", "1.2.3"))

    def blob(descriptor):
        _, content = files[f"blobs/{descriptor['digest'].replace(':', '/')}"]
        assert descriptor["digest"] == f"sha256:{hashlib.sha256(content).hexdigest()}"
        assert descriptor["size"] == len(content)
        return content

    [entry] = json.loads(files["index.json"][1])["manifests"]
    assert entry["annotations"]["io.containerd.image.name"] == "docker.io/library/rayway:1.2.3"
    manifest = json.loads(blob(entry))
    process = json.loads(blob(manifest["config"]))["config"]
    assert (process["Entrypoint"], process["User"]) == (["/rayway"], "65532:65532")
    assert unpack(blob(manifest["layers"][0])) == {
        "rayway": (0o755, b"program"),
        "etc/ssl/certs/ca-certificates.crt": (0o644, b"roots"),
        "usr/share/zoneinfo/tzdata.zi": (0o644, b"zones"),
    }
    with tarfile.open(fileobj=io.BytesIO(blob(manifest["layers"][0]))) as layer:
        assert layer.extractfile("manager").read() == b"program"

    [docker] = json.loads(files["manifest.json"][1])
    assert docker["RepoTags"] == ["rayway:1.2.3"]
    assert files[docker["Config"]][1] == blob(manifest["config"])
    assert files[docker["Layers"][0]][1] == blob(manifest["layers"][0])
