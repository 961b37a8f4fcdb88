"""The chart, installed by Helm on a real API server."""

import base64
import itertools
import posixpath

import pytest
import yaml

from tests.harness import ControlPlane, Operator, eventually, ray_cluster, rayway_crds
from tests.harness.chart import CHART, Release, helm
from tests.harness.manifests import LONG_AGO, ray_cron_job

MANAGE = "get list watch create patch delete"
RBAC = "rbac.authorization.k8s.io"
# By group and resource, every verb that the operator has where it watches.
RIGHTS = {
    ("ray.io", "rayclusters"): f"{MANAGE} ray:write",
    ("ray.io", "rayclusters/status"): "update",
    ("ray.io", "rayclusters/finalizers"): "update",
    ("ray.io", "rayjobs"): MANAGE,
    ("ray.io", "rayjobs/status"): "update",
    ("ray.io", "rayjobs/finalizers"): "update",
    ("ray.io", "rayservices"): "get list watch patch",
    ("ray.io", "rayservices/status"): "update",
    ("ray.io", "rayservices/finalizers"): "update",
    ("gateway.networking.k8s.io", "gateways"): MANAGE,
    ("gateway.networking.k8s.io", "httproutes"): MANAGE,
    ("ray.io", "raycronjobs"): "get list watch patch",
    ("ray.io", "raycronjobs/status"): "update",
    ("ray.io", "raycronjobs/finalizers"): "update",
    ("batch", "jobs"): MANAGE,
    ("", "pods"): MANAGE,
    ("", "pods/resize"): "patch",
    ("", "pods/log"): "get",
    ("", "services"): MANAGE,
    ("", "serviceaccounts"): "get create patch",
    ("", "secrets"): "get create",
    ("", "events"): "create",
    ("networking.k8s.io", "ingresses"): MANAGE,
    ("networking.k8s.io", "networkpolicies"): MANAGE,
    ("policy", "poddisruptionbudgets"): MANAGE,
    ("route.openshift.io", "routes"): MANAGE,
    ("cert-manager.io", "certificates"): "get list watch create patch",
    ("cert-manager.io", "issuers"): "get create patch",
    ("discovery.k8s.io", "endpointslices"): "list watch",
    (RBAC, "roles"): "get create patch",
    (RBAC, "rolebindings"): "get create patch",
}
NO_RIGHTS = [("", "pods/exec"), ("", "configmaps"), ("", "nodes"), (RBAC, "clusterroles")]
REVIEWS = [
    ("authentication.k8s.io", "tokenreviews"),
    ("authorization.k8s.io", "subjectaccessreviews"),
]
GATEWAY = "rayway-gateway"


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """Starts without CRDs, unlike the shared control plane."""
    controllers = ["clusterrole-aggregation"]
    with ControlPlane(tmp_path_factory.mktemp("chart"), controllers=controllers) as plane:
        yield plane


def render(**values):
    text = helm("template", "rayway", CHART, values={"installCRDs": False, **values}).stdout
    return {document["kind"]: document for document in yaml.safe_load_all(text) if document}


def rights(release, namespace, account="rayway"):
    verbs = {
        target: release.verbs(namespace, *target, account=account)
        for target in itertools.chain(RIGHTS, NO_RIGHTS)
    }
    return {target: found for target, found in verbs.items() if found}


@pytest.fixture
def release(plane):
    release = Release(plane)
    yield release
    release.uninstall()


def assert_has_operator_rights(release, namespace):
    expected = {target: set(verbs.split()) for target, verbs in RIGHTS.items()}
    eventually(lambda: rights(release, namespace) == expected)


def test_installs_missing_crds_leaves_others_alone_and_deletes_none(plane, release):
    def crds():
        found = plane.admin.list("customresourcedefinitions")
        return {crd["metadata"]["name"]: crd for crd in found}

    for name in crds():
        plane.kubectl("delete", "crd", name)
    foreign, *others = rayway_crds()
    foreign["spec"]["names"]["shortNames"] = ["foreign"]
    plane.install_crds([foreign])
    name = foreign["metadata"]["name"]
    before = crds()[name]["spec"]

    release.apply()
    installed = crds()
    assert installed.keys() == {crd["metadata"]["name"] for crd in [foreign, *others]}
    for crd in others:
        assert installed[crd["metadata"]["name"]]["spec"]["versions"] == crd["spec"]["versions"]

    release.apply(replicas=2)
    managed = yaml.load_all(release.helm("get", "manifest", "rayway").stdout, yaml.CSafeLoader)
    upgraded = {o["metadata"]["name"] for o in managed if o and o["kind"] == foreign["kind"]}
    assert upgraded == installed.keys() - {name}

    release.uninstall()
    assert crds().keys() == installed.keys()
    assert not any("deletionTimestamp" in crd["metadata"] for crd in crds().values())
    assert crds()[name]["spec"] == before


def test_cluster_wide_rights_are_exactly_those_needed(release):
    release.apply(installCRDs=False)
    assert_has_operator_rights(release, "")
    leases = ("coordination.k8s.io", "leases")
    own, watch = release.namespace, {"list", "watch"}
    assert release.verbs(own, *leases, "ray-operator-leader") == {"create", "get", "update", *watch}
    assert release.verbs(own, *leases, "other") == {"create"}
    assert release.verbs("kube-system", *leases, "ray-operator-leader") == watch


def test_watching_namespaces_grants_nothing_elsewhere(plane, release):
    watched = [plane.create_namespace().namespace for _ in range(2)]
    release.apply(installCRDs=False, watchNamespaces=watched)
    for namespace in watched:
        assert_has_operator_rights(release, namespace)
    assert rights(release, "") == {}
    beside_lease = {("", "pods"): {"list", "watch"}, ("", "configmaps"): {"get"}}
    assert rights(release, release.namespace) == beside_lease
    for resource in ("clusterroles", "clusterrolebindings"):
        assert plane.admin.list(resource, labels="app.kubernetes.io/name=rayway") == []


def test_the_operator_runs_with_the_charts_arguments_and_rights(release, tmp_path):
    release.apply(watchNamespaces=[release.namespace])
    command, *arguments = release.arguments()
    assert command == "operator"
    # The harness chooses free ports on loopback.
    flags = [flag for flag in arguments if "-addr" not in flag]
    account = release.credentials("rayway")
    with Operator(account.write_kubeconfig(tmp_path / "config"), tmp_path / "log", flags):
        cluster = ray_cluster("scaled")
        cluster["spec"]["enableInTreeAutoscaling"] = True
        eventually(lambda: release.api.create(cluster))
        eventually(lambda: release.api.list("pods", labels="ray.io/node-type=head"))
        # Granting this needs every right in the autoscaler's Role.
        eventually(lambda: release.api.get("rolebindings", "scaled"))

        release.api.create(ray_cron_job())
        release.api.patch("raycronjobs/status", "demo", {"status": LONG_AGO})
        eventually(lambda: release.api.list("rayjobs")[0]["status"]["rayClusterName"])
        eventually(lambda: release.api.get("raycronjobs", "demo")["status"] != LONG_AGO)


def test_aggregated_roles_extend_view_and_edit(plane, release):
    release.apply(installCRDs=False, aggregatedRoles=True)
    view = {"get", "list", "watch"}
    edit = view | {"create", "update", "patch", "delete", "deletecollection"}
    namespace = release.namespace
    for role in ("view", "edit"):
        subject = f"--serviceaccount={namespace}:{role}"
        plane.kubectl(
            "-n", namespace, "create", "rolebinding", role, "--clusterrole", role, subject
        )
    eventually(lambda: release.verbs(namespace, "ray.io", "rayjobs", account="view") == view)
    eventually(lambda: release.verbs(namespace, "ray.io", "rayjobs", account="edit") == edit)


def test_the_pods_are_admitted_where_security_is_restricted(release):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    release.api.patch("namespaces", release.namespace, {"metadata": {"labels": labels}})
    release.apply(installCRDs=False, gateway={"enabled": True, "tlsSecret": "tls"})
    for name in ("rayway", GATEWAY):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}}
        admitted = release.api.create({**pod, "spec": release.pod_template(name)["spec"]})
        assert admitted["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]


def test_without_leader_election_two_pods_never_overlap(release):
    release.apply(installCRDs=False)
    release.apply(installCRDs=False, leaderElection={"enabled": False})
    assert release.api.get("deployments", "rayway")["spec"]["strategy"] == {"type": "Recreate"}
    arguments = release.arguments()
    assert "--enable-leader-election=false" in arguments
    eventually(lambda: not release.verbs(release.namespace, "coordination.k8s.io", "leases"))


def test_values_reach_the_pod(release):
    env = [{"name": "CLUSTER_DOMAIN", "value": "example.internal"}]
    tolerations = [{"key": "system", "operator": "Exists"}]
    release.apply(
        installCRDs=False,
        image={"repository": "registry.example/rayway", "tag": "1"},
        featureGates={"B": False, "A": True},
        extraArgs=["--log-level=debug"],
        env=env,
        tolerations=tolerations,
        podLabels={"team": "a", "app.kubernetes.io/name": "ignored"},
        deploymentLabels={"app.kubernetes.io/name": "kuberay-operator"},
    )
    template = release.pod_template()
    [container] = template["spec"]["containers"]
    assert container["image"] == "registry.example/rayway:1"
    assert container["args"][-2:] == ["--feature-gates=A=true,B=false", "--log-level=debug"]
    assert (container["env"], template["spec"]["tolerations"]) == (env, tolerations)
    assert template["metadata"]["labels"]["team"] == "a"
    assert release.api.list("deployments", labels="app.kubernetes.io/name=kuberay-operator")


@pytest.mark.parametrize(
    "part", [{}, {"operator": {"enabled": False}, "gateway": {"enabled": True}}]
)
def test_the_service_monitor_leads_to_the_metrics_port(part):
    objects = render(metrics={"serviceMonitor": {"enabled": True}}, **part)
    monitor, service = objects["ServiceMonitor"]["spec"], objects["Service"]
    pod = objects["Deployment"]["spec"]["template"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    [port] = service["spec"]["ports"]
    assert port["name"] == monitor["endpoints"][0]["port"]
    [container] = pod["spec"]["containers"]
    numbers = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert f"--metrics-addr=:{numbers[port['targetPort']]}" in container["args"]


def test_without_metrics_there_is_no_service():
    assert "Service" not in render(metrics={"enabled": False})


def test_the_gateway_alone_has_only_the_rights_it_needs(plane, release):
    tenant = plane.create_namespace().namespace
    gateway = {"enabled": True, "tokenSecrets": [f"{tenant}/a", f"{tenant}/b"]}
    release.apply(operator={"enabled": False}, gateway=gateway)
    manifest = release.helm("get", "manifest", "rayway").stdout
    assert "CustomResourceDefinition" not in manifest
    assert "component: operator" not in manifest

    watch = {"list", "watch"}
    expected = {("ray.io", kind): watch for kind in ("rayclusters", "rayjobs", "rayservices")}
    expected["", "pods"] = watch
    eventually(lambda: rights(release, tenant, GATEWAY) == expected)
    for review in REVIEWS:
        assert release.verbs("", *review, account=GATEWAY) == {"create"}
    for lease, verbs in [(GATEWAY, {"patch"}), ("ray-operator-leader", set())]:
        leases = ("coordination.k8s.io", "leases")
        assert release.verbs(release.namespace, *leases, lease, GATEWAY) == verbs
    for namespace, name, verbs in [
        (tenant, "a", {"get"}),
        (tenant, "b", {"get"}),
        (tenant, "c", set()),
        (release.namespace, "a", set()),
    ]:
        assert release.verbs(namespace, "", "secrets", name, GATEWAY) == verbs

    for role in ("view", "edit", "admin"):
        subject = f"--serviceaccount={release.namespace}:{role}"
        plane.kubectl("-n", tenant, "create", "rolebinding", role, "--clusterrole", role, subject)

    def may_connect(role):
        return "ray:write" in release.verbs(tenant, "ray.io", "rayclusters", account=role)

    eventually(lambda: may_connect("edit") and may_connect("admin"))
    assert not may_connect("view")


def test_adding_the_gateway_keeps_selectors_apart_and_its_key_outlasts_upgrades(release):
    values = {"installCRDs": False, "watchNamespaces": [release.namespace]}
    release.apply(**values)
    release.apply(**values, gateway={"enabled": True})
    key = release.api.get("secrets", f"{GATEWAY}-session")["data"]["key"]
    assert len(base64.b64decode(key)) >= 32

    ingress = {"enabled": True, "className": "any", "tlsSecret": "wildcard"}
    release.apply(**values, gateway={"enabled": True, "domain": "ray.example", "ingress": ingress})
    assert release.api.get("secrets", f"{GATEWAY}-session")["data"]["key"] == key
    assert f"--namespace={release.namespace}" in release.arguments(GATEWAY)
    assert rights(release, "default", GATEWAY) == {}

    pods = {name: release.pod_template(name)["metadata"]["labels"] for name in ("rayway", GATEWAY)}
    for service in release.api.list("services"):
        selector = service["spec"]["selector"].items()
        selected = [name for name, labels in pods.items() if selector <= labels.items()]
        assert selected == [service["metadata"]["name"].removesuffix("-metrics")]

    route = release.api.get("ingresses", GATEWAY)["spec"]
    hosts = ["ray.example", "*.ray.example"]
    assert [rule["host"] for rule in route["rules"]] == route["tls"][0]["hosts"] == hosts
    backend = route["rules"][0]["http"]["paths"][0]["backend"]["service"]
    [port] = release.api.get("services", backend["name"])["spec"]["ports"]
    assert port["port"] == backend["port"]["number"] == 80


def test_the_gateways_own_secrets_and_route_follow_its_values():
    parents = [{"name": "edge", "namespace": "infra"}]
    gateway = {
        "enabled": True,
        "url": "https://gw.example:8443/",
        "tlsSecret": "certificate",
        "sessionKeySecret": "own",
        "httpRoute": {"enabled": True, "parentRefs": parents},
    }
    objects = render(operator={"enabled": False}, metrics={"enabled": False}, gateway=gateway)
    assert "Secret" not in objects
    route = objects["HTTPRoute"]["spec"]
    assert (route["parentRefs"], route["hostnames"]) == (parents, ["gw.example"])
    assert route["rules"][0]["backendRefs"] == [{"name": GATEWAY, "port": 443}]
    assert objects["Service"]["spec"]["ports"][0]["port"] == 443

    pod = objects["Deployment"]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    secrets = {volume["name"]: volume["secret"]["secretName"] for volume in pod["volumes"]}
    mounted = {mount["mountPath"]: secrets[mount["name"]] for mount in container["volumeMounts"]}
    flags = dict(flag.split("=") for flag in container["args"][1:])
    files = [flags[flag] for flag in ("--session-key-file", "--tls-cert", "--tls-key")]
    assert [mounted[posixpath.dirname(file)] for file in files] == ["own", *["certificate"] * 2]


def test_a_release_without_the_gateways_values_still_renders():
    assert render(operator=None, gateway=None) == render()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"replicas": 2, "leaderElection": {"enabled": False}}, "set leaderElection.enabled=true"),
        ({"watchNamespaces": ["a"], "aggregatedRoles": True}, "unset one"),
        ({"metrics": {"enabled": False, "serviceMonitor": {"enabled": True}}}, "needs metrics"),
        # An empty name must not turn into rights in every namespace.
        ({"watchNamespaces": [""]}, "watchNamespaces"),
        ({"watchNamespace": ["a"]}, "watchNamespace"),
        ({"featureGates": {"A": "yes"}}, "featureGates"),
        ({"operator": {"enabled": False}}, "nothing to install"),
        ({"gateway": {"enabled": True, "ingress": {"enabled": True}}}, "needs a host"),
        (
            {"gateway": {"enabled": True, "domain": "d", "httpRoute": {"enabled": True}}},
            "parentRefs",
        ),
        ({"gateway": {"tokenSecrets": ["no-namespace"]}}, "tokenSecrets"),
        ({"gateway": {"url": "https://gw.example/path"}}, "url"),
    ],
)
def test_refuses_values_that_cannot_work(values, message):
    with pytest.raises(AssertionError, match=message):
        render(**values)
