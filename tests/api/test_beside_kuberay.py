"""Rayway acts only while its Lease excludes every KubeRay that serves the same namespaces.

The KubeRays here are pods and Leases in its shape, which would stop other tests' operators.
"""

import uuid
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness import ControlPlane, Operator, consistently, eventually, ray_cluster, rayway_crds
from tests.harness.chart import Release

ELECT = "--enable-leader-election=true"
LEASE = "ray-operator-leader"
LABELS = {"app.kubernetes.io/name": "kuberay", "app.kubernetes.io/component": "kuberay-operator"}
BLOCKED = "rayway_blocked_by_kuberay"


@pytest.fixture(scope="module")
def control_plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("beside"), audit=True) as plane:
        plane.install_crds(rayway_crds())
        yield plane


@pytest.fixture
def theirs(control_plane):
    """KubeRay's namespace, whose default account may do anything."""
    api = control_plane.create_namespace()
    control_plane.kubectl("create", "clusterrolebinding", api.namespace, *all_rights(api))
    yield api
    for resource in ("pods", "leases"):
        api.request("DELETE", api.path(resource))


def all_rights(api):
    return "--clusterrole=cluster-admin", f"--serviceaccount={api.namespace}:default"


def run_kuberay(api, *args, labels=LABELS, config=None):
    container = {"name": "manager", "image": "operator", "command": ["/manager"], "args": args}
    spec = {"containers": [container]}
    if config is not None:
        text = f"apiVersion: config.ray.io/v1alpha1\nkind: Configuration\n{config}"
        metadata = {"name": "settings"}
        api.request("POST", config_maps(api), {"metadata": metadata, "data": {"config.yaml": text}})
        container["args"] = ["--config", "/etc/kuberay/config.yaml", *args]
        container["volumeMounts"] = [{"name": "config", "mountPath": "/etc/kuberay"}]
        spec["volumes"] = [{"name": "config", "configMap": metadata}]
    metadata = {"name": "kuberay-0", "labels": labels}
    api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})


def config_maps(api):
    return f"/api/v1/namespaces/{api.namespace}/configmaps"


def hold_lease(api, host, seconds_ago=0):
    renewed = datetime.now(UTC) - timedelta(seconds=seconds_ago)
    spec = {
        "holderIdentity": f"{host}_{uuid.uuid4()}",
        "leaseDurationSeconds": 15,
        "renewTime": renewed.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
    }
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": LEASE}}
    api.create(lease | {"spec": spec})


def await_refusal(operator, *words):
    def refusal():
        return [line["msg"] for line in operator.logs() if "Refusing" in line["msg"]][-1]

    message = eventually(refusal)
    assert all(word in message for word in words), message
    assert operator.metrics()[BLOCKED] == 1
    assert operator.healthy("/healthz")
    assert not operator.healthy("/readyz")


def test_it_waits_beside_a_kuberay_with_another_lease(start_operator, theirs, api, create, writes):
    run_kuberay(theirs)
    cluster = create()

    operator = start_operator(ELECT, wait=False)

    fix = f"--leader-election-namespace={theirs.namespace}"
    await_refusal(operator, f"pod {theirs.namespace}/kuberay-0", api.namespace, fix)
    consistently(lambda: writes() == [], 1)
    theirs.delete("pods", "kuberay-0")
    cluster.bring_up()
    assert operator.healthy()
    assert operator.metrics()[BLOCKED] == 0


@pytest.mark.parametrize("elects", [True, False])
def test_it_stops_when_a_kuberay_appears_and_goes_on_when_that_ends(
    start_operator, theirs, api, create, settle, history, elects
):
    operator = start_operator(f"--enable-leader-election={elects}")
    cluster = create().bring_up()

    run_kuberay(theirs, "-enable-leader-election=false")

    await_refusal(operator, "without leader election")
    if elects:
        eventually(lambda: not api.get("leases", LEASE)["spec"].get("holderIdentity"))
    before = settle()
    cluster.edit_group(replicas=2)
    assert settle() == before
    theirs.patch("pods/status", "kuberay-0", {"status": {"phase": "Failed"}})
    cluster.await_workers(2)
    assert len(history.made()) == 3


def test_it_acts_beside_a_kuberay_that_shares_its_lease(start_operator, theirs, create):
    run_kuberay(theirs, config="enableLeaderElection: true")
    start_operator(ELECT, f"--leader-election-namespace={theirs.namespace}")
    create().bring_up()


def test_it_acts_beside_a_kuberay_that_serves_other_namespaces(start_operator, theirs, create):
    # Without KubeRay's labels, the pod is found through its Lease.
    run_kuberay(theirs, "--watch-namespace", "a,b", labels={})
    hold_lease(theirs, "kuberay-0")
    start_operator(ELECT)
    create().bring_up()


def test_kuberays_file_outweighs_its_flags(start_operator, theirs):
    run_kuberay(theirs, "--watch-namespace=other", config="enableLeaderElection: false")
    await_refusal(start_operator(wait=False), "without leader election")


def test_a_kuberay_known_only_by_its_lease_counts_until_that_lapses(start_operator, api, create):
    ignoring = start_operator(f"--ignore-kuberay={api.namespace}")
    hold_lease(api, "laptop", seconds_ago=22)

    await_refusal(start_operator(wait=False), "host laptop", "--ignore-kuberay")

    assert ignoring.metrics()[BLOCKED] == 0
    ignoring.stop()
    create().bring_up()


def test_a_tenant_can_keep_the_operator_out_of_its_own_namespace_only(
    start_operator, control_plane, create
):
    powerless, owner = control_plane.create_namespace(), control_plane.create_namespace()
    control_plane.kubectl("create", "rolebinding", "all", "-n", owner.namespace, *all_rights(owner))
    for tenant in (powerless, owner):
        run_kuberay(tenant, "--enable-leader-election=false")
        tenant.create(ray_cluster())

    operator = start_operator("--watch-namespace=")

    create().bring_up()
    eventually(lambda: powerless.list("pods", "ray.io/cluster"))
    consistently(lambda: not owner.list("pods", "ray.io/cluster"), 1)
    assert f"Refusing to act in namespace {owner.namespace}: " in operator.output()
    assert (operator.healthy(), operator.metrics()[BLOCKED]) == (True, 1)
    owner.delete("pods", "kuberay-0")
    eventually(lambda: owner.list("pods", "ray.io/cluster"))
    powerless.delete("pods", "kuberay-0")


@pytest.mark.parametrize("namespaced", [True, False])
def test_the_charts_rights_show_kuberay_and_its_file(control_plane, theirs, tmp_path, namespaced):
    release = Release(control_plane)
    release.apply(
        leaderElection={"namespace": theirs.namespace},
        watchNamespaces=[release.namespace] if namespaced else [],
    )
    flags = [flag for flag in release.arguments()[1:] if "-addr" not in flag]
    kubeconfig = release.credentials("rayway").write_kubeconfig(tmp_path / "config")
    with Operator(kubeconfig, tmp_path / "log", flags) as operator:
        release.api.create(ray_cluster())
        eventually(lambda: len(release.api.list("pods")) == 2)
        run_kuberay(theirs, config="enableLeaderElection: false")
        await_refusal(operator, "without leader election")
    assert not [line for line in operator.logs() if "KubeRay in a namespace" in line["msg"]]

    release.uninstall()

    # Those CRDs were there first, as KubeRay's are.
    assert "deletionTimestamp" not in release.api.get("rayclusters", "demo")["metadata"]
    assert len(release.api.list("pods")) == 2
