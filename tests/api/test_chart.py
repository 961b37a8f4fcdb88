"""The chart, installed by Helm on a real API server."""

import itertools
import json
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.harness import ControlPlane, Operator, eventually, ray_cluster, rayway_crds

CHART = Path(__file__).parents[2] / "build" / "chart"

MANAGE = "get list watch create patch delete"
RBAC = "rbac.authorization.k8s.io"
# By group and resource, every verb that the operator has where it watches.
RIGHTS = {
    ("ray.io", "rayclusters"): "get list watch patch",
    ("ray.io", "rayclusters/status"): "update",
    ("ray.io", "rayclusters/finalizers"): "update",
    ("ray.io", "rayjobs"): "get list watch",
    ("ray.io", "rayjobs/status"): "patch",
    ("ray.io", "rayservices"): "get list watch",
    ("ray.io", "rayservices/status"): "patch",
    ("ray.io", "raycronjobs"): "get list watch",
    ("", "pods"): MANAGE,
    ("", "pods/resize"): "patch",
    ("", "pods/log"): "get",
    ("", "services"): MANAGE,
    ("", "serviceaccounts"): "get create patch",
    ("", "secrets"): "get create",
    ("", "events"): "create",
    ("networking.k8s.io", "ingresses"): MANAGE,
    ("discovery.k8s.io", "endpointslices"): "list watch",
    (RBAC, "roles"): "get create patch",
    (RBAC, "rolebindings"): "get create patch",
}
NO_RIGHTS = [("", "pods/exec"), ("", "configmaps"), ("", "nodes"), (RBAC, "clusterroles")]
VERBS = f"{MANAGE} update deletecollection escalate bind impersonate"


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """Starts without CRDs, unlike the shared control plane."""
    controllers = ["clusterrole-aggregation"]
    with ControlPlane(tmp_path_factory.mktemp("chart"), controllers=controllers) as plane:
        yield plane


def helm(*arguments, values=None):
    if values is not None:
        arguments = (*arguments, "--values=-")
    result = subprocess.run(
        ["helm", *arguments], input=json.dumps(values), capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result


def render(**values):
    text = helm("template", "rayway", CHART, values={"installCRDs": False, **values}).stdout
    return {document["kind"]: document for document in yaml.safe_load_all(text) if document}


class Release:
    def __init__(self, plane):
        self.plane = plane
        self.api = plane.create_namespace()
        self.namespace = self.api.namespace
        self.installed = False

    def apply(self, **values):
        self.helm("upgrade", "--install", "rayway", CHART, values=values)
        self.installed = True

    def uninstall(self):
        if self.installed:
            self.helm("uninstall", "rayway")
        self.installed = False

    def helm(self, *arguments, values=None):
        options = (f"--kubeconfig={self.plane.kubeconfig}", f"--namespace={self.namespace}")
        return helm(*arguments, *options, values=values)

    def pod_template(self):
        return self.api.get("deployments", "rayway")["spec"]["template"]

    def verbs(self, namespace, group, resource, name="", account="rayway"):
        """What the API server would let a service account of this namespace do."""
        resource, _, subresource = resource.partition("/")
        target = {"group": group, "resource": resource, "subresource": subresource, "name": name}

        def allowed(verb):
            spec = {
                "user": f"system:serviceaccount:{self.namespace}:{account}",
                "resourceAttributes": {**target, "namespace": namespace, "verb": verb},
            }
            path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
            return self.api.request("POST", path, {"spec": spec})["status"]["allowed"]

        return set(filter(allowed, VERBS.split()))

    def rights(self, namespace):
        targets = itertools.chain(RIGHTS, NO_RIGHTS)
        return {target: verbs for target in targets if (verbs := self.verbs(namespace, *target))}


@pytest.fixture
def release(plane):
    release = Release(plane)
    yield release
    release.uninstall()


def assert_has_operator_rights(release, namespace):
    expected = {target: set(verbs.split()) for target, verbs in RIGHTS.items()}
    eventually(lambda: release.rights(namespace) == expected)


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
    own = release.namespace
    assert release.verbs(own, *leases, "ray-operator-leader") == {"create", "get", "update"}
    assert release.verbs(own, *leases, "other") == {"create"}
    assert release.verbs("kube-system", *leases, "ray-operator-leader") == set()


def test_watching_namespaces_grants_nothing_elsewhere(plane, release):
    watched = [plane.create_namespace().namespace for _ in range(2)]
    release.apply(installCRDs=False, watchNamespaces=watched)
    for namespace in watched:
        assert_has_operator_rights(release, namespace)
    assert release.rights(release.namespace) == release.rights("") == {}
    for resource in ("clusterroles", "clusterrolebindings"):
        assert plane.admin.list(resource, labels="app.kubernetes.io/name=rayway") == []


def test_the_operator_runs_with_the_charts_arguments_and_rights(plane, release, tmp_path):
    release.apply(watchNamespaces=[release.namespace])
    command, *arguments = release.pod_template()["spec"]["containers"][0]["args"]
    assert command == "operator"
    # The harness chooses free ports on loopback.
    flags = [flag for flag in arguments if "-addr" not in flag]
    account = plane.service_account(release.namespace, "rayway")
    with Operator(account.write_kubeconfig(tmp_path / "config"), tmp_path / "log", flags):
        cluster = ray_cluster("scaled")
        cluster["spec"]["enableInTreeAutoscaling"] = True
        eventually(lambda: release.api.create(cluster))
        eventually(lambda: release.api.list("pods", labels="ray.io/node-type=head"))
        # Granting this needs every right in the autoscaler's Role.
        eventually(lambda: release.api.get("rolebindings", "scaled"))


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


def test_the_pod_is_admitted_where_security_is_restricted(release):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    release.api.patch("namespaces", release.namespace, {"metadata": {"labels": labels}})
    release.apply(installCRDs=False)
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "operator"}}
    admitted = release.api.create({**pod, "spec": release.pod_template()["spec"]})
    assert admitted["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]


def test_without_leader_election_two_pods_never_overlap(release):
    release.apply(installCRDs=False)
    release.apply(installCRDs=False, leaderElection={"enabled": False})
    assert release.api.get("deployments", "rayway")["spec"]["strategy"] == {"type": "Recreate"}
    arguments = release.pod_template()["spec"]["containers"][0]["args"]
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


def test_the_service_monitor_leads_to_the_metrics_port():
    objects = render(metrics={"serviceMonitor": {"enabled": True}})
    monitor, service = objects["ServiceMonitor"]["spec"], objects["Service"]
    pod = objects["Deployment"]["spec"]["template"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    [port] = service["spec"]["ports"]
    assert port["name"] == monitor["endpoints"][0]["port"]
    [container] = pod["spec"]["containers"]
    numbers = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert f"--metrics-addr=:{numbers[port['targetPort']]}" in container["args"]
    assert "Service" not in render(metrics={"enabled": False})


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
    ],
)
def test_refuses_values_that_cannot_work(values, message):
    with pytest.raises(AssertionError, match=message):
        render(**values)
