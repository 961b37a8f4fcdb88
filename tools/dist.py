"""Gather the release files in one folder. The same inputs give the same bytes."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[1]
NAME = "rayway"
# 1980, the first year that a wheel's zip format can hold.
EPOCH = 315_619_200
# The chart would make up a session key, which every reader of the file would then know.
MANIFESTS = {
    "install.yaml": [],
    "install-with-gateway.yaml": [
        "--set=gateway.enabled=true",
        "--set=gateway.sessionKeySecret=rayway-gateway-session",
    ],
}


def run(*command: str | Path) -> str:
    environment = {**os.environ, "SOURCE_DATE_EPOCH": str(EPOCH)}
    return subprocess.check_output(command, env=environment, text=True)


def timeless_copy(source: Path, destination: Path) -> Path:
    litter = shutil.ignore_patterns("__pycache__", "build", "*.egg-info")
    shutil.copytree(source, destination, ignore=litter)
    for path in destination.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (EPOCH, EPOCH))
    return destination


def without_helm(item: dict[str, Any]) -> dict[str, Any]:
    pod = item.get("spec", {}).get("template", {})
    for metadata in (item["metadata"], pod.get("metadata", {})):
        metadata.get("labels", {}).pop("app.kubernetes.io/managed-by", None)
        metadata.get("annotations", {}).pop("helm.sh/resource-policy", None)
        if metadata.get("annotations") == {}:
            del metadata["annotations"]
    return item


def manifest(chart: Path, settings: list[str]) -> str:
    """All but the CRDs has the instance's label, so that a selector can leave those alone."""
    rendered = run("helm", "template", NAME, chart, f"--namespace={NAME}", *settings)
    items = [without_helm(item) for item in yaml.load_all(rendered, yaml.CSafeLoader) if item]
    if secrets := [item["metadata"]["name"] for item in items if item["kind"] == "Secret"]:
        sys.exit(f"all users would share the Secret {secrets[0]}: have the chart leave it out")
    metadata = {"name": NAME, "labels": {"app.kubernetes.io/instance": NAME}}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
    return yaml.dump_all([namespace, *items], Dumper=yaml.CSafeDumper, sort_keys=False)


def checksums(folder: Path) -> str:
    return "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n"
        for path in sorted(folder.iterdir())
    )


def gather(binary: Path, image: Path, chart: Path, version: str, output: Path) -> None:
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    shutil.copy(binary, output / f"{NAME}-{version}-linux-amd64")
    shutil.copy(image, output / f"{NAME}-{version}-image.tar")
    for name, settings in MANIFESTS.items():
        (output / name).write_text(manifest(chart, settings))
    shutil.copytree(chart / "monitoring", output, dirs_exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        run("helm", "package", timeless_copy(chart, Path(scratch, "chart")), "-d", output)
        run(
            *(sys.executable, "-m", "pip", "wheel", "--no-index", "--no-deps", "--no-cache-dir"),
            *("--no-build-isolation", "--disable-pip-version-check", f"--wheel-dir={output}"),
            timeless_copy(ROOT / "python", Path(scratch, "python")),
        )
    (output / "SHA256SUMS").write_text(checksums(output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--binary", "--image", "--chart", "--output"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--version", required=True)
    gather(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
