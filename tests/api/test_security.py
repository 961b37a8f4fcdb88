"""Certificates, NetworkPolicies, Routes, and the account that calls a head."""

import pytest

from tests.harness import (
    Client,
    ControlPlane,
    eventually,
    name_of,
    names,
    rayway_crds,
    refusal,
    worker_group,
)
from tests.harness.cert_manager import CertManager, serve_kind

TLS = {"enabled": True}
DELEGATED = {"rayVersion": "2.55.0", "authOptions": {"mode": "token", "enableK8sTokenAuth": True}}


@pytest.fixture(scope="module")
def control_plane(tmp_path_factory):
    """Its own, since serving Routes changes what `enableIngress` makes."""
    with ControlPlane(tmp_path_factory.mktemp("security"), audit=True) as plane:
        plane.install_crds(rayway_crds())
        serve_kind(plane.admin, "route.openshift.io", "Route")
        yield plane


@pytest.fixture
def cert_manager(api, tmp_path):
    return CertManager(api, tmp_path)


def addresses(api, role):
    return set(api.get("certificates", f"ray-{role}-cert-demo")["spec"]["ipAddresses"])


def test_a_cluster_says_that_cert_manager_is_missing_and_starts_once_it_is_there(
    start_operator, create, api, tmp_path
):
    crd = ("customresourcedefinitions", "certificates.cert-manager.io")
    if api.find(*crd):
        api.delete(*crd)
        eventually(lambda: not api.find(*crd))
    start_operator()
    cluster = create(tlsOptions=TLS)
    cluster.await_condition("Ready", False, "CertManagerNotFound", ["not installed; install it"])
    assert cluster.pods() == []
    create(name="plain").bring_up()

    cert_manager = CertManager(api, tmp_path)
    cluster.await_condition("Ready", False, "WaitingForCertificates", ["ray-ca-certificate-demo"])
    assert cluster.pods() == []
    with cert_manager.running():
        cluster.bring_up()
    assert cluster.condition("SpecNotApplied") is None


def test_certificates_follow_the_pods_and_then_rest(
    cert_manager, operator, create, api, node, settle
):
    cluster = create(tlsOptions=TLS)
    with cert_manager.running():
        head = node.initializing(cluster.head())
        (worker,) = map(node.initializing, cluster.await_workers(1))
        for role, pod in [("head", head), ("worker", worker)]:
            address = pod["status"]["podIP"]

            def told(pod=pod):
                annotations = api.get("pods", name_of(pod))["metadata"]["annotations"]
                return annotations.get("rayway.dev/certified-ip")

            assert eventually(told) == address
            assert addresses(api, role) == {"127.0.0.1", address}
        cluster.bring_up().edit_group(replicas=0)
        eventually(lambda: addresses(api, "worker") == {"127.0.0.1"})
        before = settle()

    uid = cluster.get()["metadata"]["uid"]
    assert [each["metadata"]["ownerReferences"][0]["uid"] for each in api.list("secrets")] == [
        uid
    ] * 3
    operator.kill()
    operator.start()
    assert settle() == before


def test_network_policies_follow_the_spec_and_then_rest(operator, create, api, settle):
    scrape = {"from": [{"namespaceSelector": {}}], "ports": [{"port": 8080}]}
    groups = [worker_group("a"), worker_group("b", 0)]
    cluster = create(workers=groups, networkPolicy={"head": {"ingressRules": [scrape]}}).bring_up()
    assert names(api.list("networkpolicies")) == {"demo-head", "demo-workers-a", "demo-workers-b"}
    before = settle()
    operator.kill()
    operator.start()
    assert settle() == before

    def head_policy():
        return api.get("networkpolicies", "demo-head")["spec"]

    assert head_policy()["ingress"][-1]["ports"] == [{"port": 8080, "protocol": "TCP"}]
    cluster.edit(workerGroupSpecs=groups[:1], networkPolicy={"mode": "DenyAllIngress"})
    eventually(lambda: head_policy()["policyTypes"] == ["Ingress"])
    assert "egress" not in head_policy()
    eventually(lambda: names(api.list("networkpolicies")) == {"demo-head", "demo-workers-a"})

    api.delete("networkpolicies", "demo-head")
    eventually(head_policy)
    operator.stop()
    cluster.edit(networkPolicy=None)
    operator.start()
    eventually(lambda: api.list("networkpolicies") == [])


def test_no_pod_runs_without_its_network_policy(operator, create, api):
    theirs = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"}
    api.create(theirs | {"metadata": {"name": "demo-head"}, "spec": {"podSelector": {}}})

    cluster = create(networkPolicy={})

    cluster.await_condition("Ready", False, saying=["demo-head", "is not this cluster's"])
    assert cluster.pods() == []


def test_without_the_right_to_list_policies_only_isolated_clusters_wait(
    proxy, start_operator, create
):
    proxy.on("LIST", "networkpolicies", lambda _: refusal(403, "Forbidden"))
    start_operator(credentials=proxy.credentials)

    isolated = create(networkPolicy={})
    create(name="plain").bring_up()

    isolated.await_condition("Ready", False, "WaitingForNetworkPolicies", ["Helm release"])
    assert isolated.pods() == []


def test_the_callers_account_may_use_its_cluster_and_nothing_else(
    control_plane, start_operator, create, api
):
    start_operator("--gateway-service-account=system/gateway")
    cluster = create(**DELEGATED).bring_up()
    name = "demo-rayway-caller"
    (secret,) = eventually(lambda: api.list("secrets"))
    assert (name_of(secret), secret["type"]) == (name, "kubernetes.io/service-account-token")
    grant = eventually(lambda: api.get("roles", "rayway-gateway:demo"))
    assert grant["rules"][0]["resourceNames"] == [name]
    caller = Client(control_plane.service_account(api.namespace, name))

    def may(verb, target):
        asked = {"group": "ray.io", "resource": "rayclusters", "verb": verb, "name": target}
        review = {"spec": {"resourceAttributes": asked | {"namespace": api.namespace}}}
        path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        return caller.request("POST", path, review)["status"]["allowed"]

    eventually(lambda: may("ray:write", cluster.name))
    assert not may("ray:write", "other")
    assert not may("get", cluster.name)


def test_on_openshift_the_dashboard_gets_a_route(operator, create, api, settle):
    cluster = create().bring_up()

    cluster.edit_head(enableIngress=True)
    spec = cluster.child("routes", "-head-route")["spec"]
    assert (spec["to"]["name"], spec["port"]) == ("demo-head-svc", {"targetPort": 8265})
    before = settle()
    api.patch("routes", "demo-head-route", {"spec": {"host": "given.by.openshift.test"}})
    assert settle() == before
    assert api.list("ingresses") == []

    cluster.edit_head(enableIngress=False)
    eventually(lambda: api.list("routes") == [])


def test_an_ingress_can_be_asked_for_on_openshift_and_is_then_kept(start_operator, create, api):
    operator = start_operator(env={"USE_INGRESS_ON_OPENSHIFT": "true"})
    cluster = create()
    cluster.edit_head(enableIngress=True)
    ingress = cluster.child("ingresses", "-head-ingress")
    operator.stop()

    start_operator()
    other = create(name="other")
    other.edit_head(enableIngress=True)
    other.child("routes", "-head-route")
    cluster.bring_up()

    assert api.list("ingresses") == [ingress]
    assert names(api.list("routes")) == {"other-head-route"}
