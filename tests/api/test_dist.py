"""The release files and the ways to install from git, each used outside the checkout."""

import contextlib
import http.client
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.harness import Cluster, ControlPlane, Gateway, Operator, eventually, ray_cluster
from tests.harness.chart import Release
from tests.harness.dist import ROOT, Download, pip_install
from tests.harness.process import free_port, spawn
from tests.harness.tenants import Head

BUT_NOT_CRDS = "--selector=app.kubernetes.io/instance=rayway"


def run(*command, **options):
    return subprocess.check_output(command, text=True, **{"timeout": 60, **options})


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    return Download(tmp_path_factory.mktemp("download"))


@pytest.fixture
def plane(tmp_path_factory):
    """Starts without CRDs, unlike the shared control plane."""
    with ControlPlane(tmp_path_factory.mktemp("plane")) as plane:
        yield plane


def assert_operates(binary, plane, namespace, tmp_path):
    """The binary brings a cluster up, with the flags and the account of the installed pod."""
    pod = plane.admin.within(namespace).get("deployments", "rayway")["spec"]["template"]["spec"]
    _, *arguments = pod["containers"][0]["args"]
    flags = [flag for flag in arguments if not flag.startswith(("--metrics", "--health"))]
    account = plane.service_account(namespace, pod["serviceAccountName"])
    kubeconfig = account.write_kubeconfig(tmp_path / "kubeconfig")
    with Operator(kubeconfig, tmp_path / "operator.log", flags, command=[binary, "operator"]):
        api = plane.create_namespace()
        eventually(lambda: api.create(ray_cluster()), what="the CRDs to be served")
        assert len(Cluster(api, "demo").bring_up().pods()) == 2
    return api


def test_the_checksums_cover_every_file(download):
    checked = run("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=download.folder)
    others = {path.name for path in download.folder.iterdir()} - {"SHA256SUMS"}
    assert set(checked.splitlines()) == {f"{name}: OK" for name in others}


def test_every_file_has_the_version_of_the_binary(download):
    version = run(download.binary, "--version", env={}).split()[-1]
    for path in (download.binary, download.image, download.chart, download.wheel):
        assert path.name.startswith(f"rayway-{version}")
    assert f"image: rayway:{version}\n" in (download.folder / "install.yaml").read_text()


@pytest.mark.parametrize("name", ["install.yaml", "install-with-gateway.yaml"])
def test_a_manifest_has_no_secret_and_labels_all_but_the_crds(download, name):
    items = list(yaml.load_all((download.folder / name).read_text(), yaml.CSafeLoader))
    assert "Secret" not in {item["kind"] for item in items}
    for item in items:
        instance = item["metadata"].get("labels", {}).get("app.kubernetes.io/instance")
        assert instance == (None if item["kind"] == "CustomResourceDefinition" else "rayway")


def test_kubectl_installs_adds_the_gateway_and_uninstalls(download, plane, tmp_path):
    plane.kubectl("apply", f"--filename={download.folder / 'install.yaml'}")
    tenant = assert_operates(download.binary, plane, "rayway", tmp_path)

    with_gateway = f"--filename={download.folder / 'install-with-gateway.yaml'}"
    assert "customresourcedefinition" not in plane.kubectl("apply", with_gateway, BUT_NOT_CRDS)
    assert len(plane.admin.within("rayway").list("deployments")) == 2

    plane.kubectl("delete", with_gateway, BUT_NOT_CRDS, "--wait=false")
    assert not plane.admin.within("rayway").list("deployments")
    assert "deletionTimestamp" not in tenant.get("rayclusters", "demo")["metadata"]


def test_helm_installs_the_packed_chart(download, plane, tmp_path):
    release = Release(plane)
    release.helm("install", "rayway", download.chart)
    assert_operates(download.binary, plane, release.namespace, tmp_path)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_package_reaches_a_head_through_the_gateway(download, source, tmp_path):
    sources = {"wheel": download.wheel, "git": f"git+{ROOT.as_uri()}#subdirectory=python"}
    site = pip_install(sources[source], tmp_path / "site")
    head, port = Head("one"), free_port()
    (tmp_path / "token").write_text(head.token)
    flags = [f"--cluster=one=127.0.0.1,dashboard={head.port}", f"--token-file={tmp_path}/token"]
    with contextlib.closing(head), Gateway(tmp_path / "gateway.log", flags) as gateway:
        # -P and -S leave only PYTHONPATH to find the package in.
        connect = (sys.executable, "-PS", "-m", "rayway", "connect", f"http://{gateway.address}")
        env = {"PYTHONPATH": str(site), "RAYWAY_TOKEN": head.token}
        with spawn([*connect, f"--listen={port}"], tmp_path / "connect.log", env) as process:
            try:
                assert eventually(lambda: get(port)) == b"I am one"
            finally:
                process.kill()


def get(port):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as local:
        try:
            local.request("GET", "/")
        except ConnectionRefusedError:
            return None
        return local.getresponse().read()


@pytest.mark.full
def test_a_clone_builds_and_installs_the_plugin_and_completions(plane, tmp_path):
    """It builds the last commit. What the checkout has compiled comes from ccache."""
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    run("make", "-C", clone, "install", f"PREFIX={prefix}", timeout=7200)
    shutil.rmtree(clone)

    release = Release(plane)
    release.apply()
    tenant = assert_operates(prefix / "bin/rayway", plane, release.namespace, tmp_path)
    env = {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}", "KUBECONFIG": str(plane.kubeconfig)}
    assert "raycluster/demo" in run("kubectl", "rayway", "status", "-n", tenant.namespace, env=env)
    assert run("kubectl", "__complete", "rayway", "doc", env=env).startswith("doctor")
    scripts = {
        "bash": "bash-completion/completions/rayway",
        "zsh": "zsh/site-functions/_rayway",
        "fish": "fish/vendor_completions.d/rayway.fish",
    }
    for shell, path in scripts.items():
        assert (prefix / "share" / path).read_text() == run("rayway", "completion", shell, env=env)
