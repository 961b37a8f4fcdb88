"""docs/install.md's steps, from the release files alone, in a lab that Helm has not touched."""

import secrets

import pytest

from tests.e2e.through_gateway.support import connected, lone_head
from tests.harness import eventually
from tests.harness.dist import ROOT, Download, pip_install
from tests.harness.hosts import DOMAIN, Host, Ingress
from tests.harness.lab import Lab, Namespace

TASK = ROOT / "examples" / "task.py"


@pytest.mark.full
def test_the_release_files_run_a_task(tmp_path):
    download = Download(tmp_path / "download")
    site = pip_install(download.wheel, tmp_path / "site")
    with Lab() as lab:
        lab.command("image", "archive", download.image)
        lab.kubectl("apply", "--filename", download.folder / "install-with-gateway.yaml")
        rayway = Namespace(lab, "rayway")
        secret = ("secret", "generic", "rayway-gateway-session", "--from-file=key=/dev/stdin")
        rayway.kubectl("create", *secret, stdin=secrets.token_hex(32))

        team = lab.create_namespace()
        eventually(lambda: team.apply(lone_head("demo")) is None, what="the CRDs to be served")
        team.wait("raycluster/demo")
        rayway.wait("deployment/rayway-gateway", "condition=Available")
        assert "Ready" in lab.run(download.binary, "status", "--namespace", team.name)

        head = team.head("demo")["metadata"]["name"]
        token = team.kubectl("get", "secret/demo", "--template={{.data.auth_token | base64decode}}")
        laptop = Host(lab, "laptop", RAYWAY_TOKEN=token, RAY_AUTH_MODE="disabled")
        url = f"rayway://{DOMAIN}/{team.name}/demo"
        with Ingress(lab, 443, "rayway-gateway.rayway:80"):
            assert head in laptop.run("env", f"PYTHONPATH={site}", "python", TASK, url)
            with connected(laptop, url, [download.binary]) as address:
                assert head in laptop.run("env", "PYTHONPATH=", "python", TASK, f"ray://{address}")
