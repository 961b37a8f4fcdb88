"""RayServices and the gateway on a real API server, with the chart's rights. No kubelet runs here,
so stand-ins answer for Serve."""

import base64
import collections
import contextlib
import http.client
import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import (
    Cluster,
    Gateway,
    consistently,
    eventually,
    free_port,
    names,
    ray_cluster,
)
from tests.harness.chart import DOMAIN
from tests.harness.manifests import schemaless_crd
from tests.harness.node import endpoint_slice, running_status
from tests.harness.stand_in_serve import StandInServe

GATEWAY = "rayway-gateway"
DASHBOARD_PORT = free_port()
PROXY_PORT = free_port()
CANARY = {"stepSizePercent": 30, "intervalSeconds": 3600, "gatewayClassName": "rayway"}


def version(name):
    return {
        "serveConfigV2": f"applications: [{{name: app, import_path: {name}}}]",
        "rayClusterConfig": {"headServiceAnnotations": {"version": name}},
    }


def incremental(**options):
    kind = "NewClusterWithIncrementalUpgrade"
    return {"upgradeStrategy": {"type": kind, "clusterUpgradeOptions": CANARY | options}}


class Service:
    """The RayService "demo"."""

    def __init__(self, api, node, stack):
        self.api, self.node, self.stack = api, node, stack

    def create(self, workers=0, cluster=None, **fields):
        config = ray_cluster(workers=workers, **(cluster or {}))["spec"]
        head = config["headGroupSpec"]
        head["rayStartParams"] = {"dashboard-port": str(DASHBOARD_PORT)}
        head["template"]["spec"]["containers"][0]["ports"] = [
            {"name": "serve", "containerPort": PROXY_PORT}
        ]
        spec = version("v1") | {"rayClusterConfig": config, "rayClusterDeletionDelaySeconds": 0}
        self.api.create(ray_cluster() | {"kind": "RayService", "spec": spec | fields})

    def get(self):
        return self.api.get("rayservices", "demo")

    def edit(self, spec):
        self.api.patch("rayservices", "demo", {"spec": spec})

    def annotate(self, key, value):
        self.api.patch("rayservices", "demo", {"metadata": {"annotations": {key: value}}})

    def side(self, which):
        return self.get()["status"][f"{which}ServiceStatus"]

    def cluster(self, which):
        return Cluster(self.api, eventually(lambda: self.side(which)["rayClusterName"]))

    def condition(self, kind):
        return next((c for c in self.get()["status"]["conditions"] if c["type"] == kind), {})

    def token(self):
        name = eventually(lambda: self.get()["metadata"]["annotations"]["rayway.dev/token-secret"])
        return self.read_token(name)

    def read_token(self, secret):
        data = eventually(lambda: self.api.get("secrets", secret)["data"])
        return base64.b64decode(data["auth_token"]).decode()

    def run(self, pod, **attributes):
        serve = self.stack.enter_context(StandInServe(DASHBOARD_PORT, PROXY_PORT))
        vars(serve).update(attributes)
        self.node.set_status(pod, running_status({**pod, "status": {"podIP": serve.ip}}))
        return serve

    def bring_up(self, **attributes):
        """Start the pending cluster's head, and wait until that cluster is the active one."""
        cluster = self.cluster("pending")
        serve = self.run(cluster.head(), **attributes)
        eventually(lambda: self.side("active")["rayClusterName"] == cluster.name)
        return cluster, serve


@pytest.fixture
def operator(released_operator):
    return released_operator


@pytest.fixture
def service(operator, api, node, stack):
    return Service(api, node, stack)


@pytest.fixture
def start_gateway(release, api, stack, tmp_path):
    numbers = itertools.count()

    def start():
        kubeconfig = release.credentials(GATEWAY).write_kubeconfig(tmp_path / "gateway.kubeconfig")
        kept = ("--domain", "--drain-lease")
        flags = [flag for flag in release.arguments(GATEWAY) if flag.startswith(kept)]
        flags += [f"--kubeconfig={kubeconfig}", f"--namespace={api.namespace}"]
        return stack.enter_context(Gateway(tmp_path / f"gateway-{next(numbers)}.log", flags))

    return start


@pytest.fixture
def get(api):
    def get(gateway, token, path="/", role="serve"):
        connection = http.client.HTTPConnection("127.0.0.1", gateway.port, timeout=60)
        with contextlib.closing(connection):
            host = f"demo--{api.namespace}--{role}.{DOMAIN}"
            connection.request(
                "GET", path, headers={"Host": host, "Authorization": f"Bearer {token}"}
            )
            reply = connection.getresponse()
            body = reply.read().decode()
            return body if reply.status == 200 else reply.status

    return get


def test_a_service_comes_up_and_then_writes_nothing(
    service, operator, api, release, writes, settle, start_gateway, get
):
    custom = {"metadata": {"name": "mine"}, "spec": {"type": "NodePort"}}
    service.create(cluster={"authOptions": {"mode": "token"}}, serveService=custom)
    token = service.read_token(service.cluster("pending").name)
    cluster, serve = service.bring_up(token=token)
    eventually(lambda: api.get("services", "mine")["spec"]["selector"]["ray.io/cluster"])
    assert cluster.head()["metadata"]["labels"]["ray.io/serve"] == "true"
    # Only a slice of names may list a loopback address.
    listed = endpoint_slice(api.get("services", "mine"), [cluster.head()])
    api.create(listed | {"addressType": "FQDN"})

    eventually(lambda: service.get()["status"]["serviceStatus"] == "Running")
    assert service.get()["status"]["numServeEndpoints"] == 1
    assert service.side("active")["applicationStatuses"] == {"app": {"status": "RUNNING"}}
    url = service.get()["metadata"]["annotations"]["rayway.dev/serve-url"]
    assert url == f"https://demo--{api.namespace}--serve.{DOMAIN}"
    ready = 'kuberay_service_condition_ready{condition="true",name="demo"'
    assert any(series.startswith(ready) for series in operator.metrics())

    gateway = start_gateway()
    assert get(gateway, "wrong") == 401
    assert get(gateway, service.token()) == "v1"
    assert "authorization" not in map(str.lower, serve.requests[-1][1])
    assert "RUNNING" in get(gateway, service.token(), role="service")
    service.annotate("rayway.dev/public-serve", "true")
    eventually(lambda: get(gateway, "anything") == "v1")
    assert get(gateway, "anything", role="service") == 401

    user = f"system:serviceaccount:{release.namespace}:rayway"
    before = settle(user), release.api.get("leases", GATEWAY)
    assert before[0]
    assert api.list("events", fields="type=Warning") == []
    consistently(lambda: (writes(user), release.api.get("leases", GATEWAY)) == before, 2.5)


def test_the_old_cluster_waits_for_every_live_gateway(service, operator, api, start_gateway, get):
    service.create()
    old, old_serve = service.bring_up()
    idle, busy, doomed = start_gateway(), start_gateway(), start_gateway()
    token = service.token()
    with ThreadPoolExecutor() as pool:
        stream = pool.submit(get, busy, token, "/stream")
        pool.submit(get, doomed, token, "/endless")
        eventually(lambda: len(old_serve.requests) == 2)

        service.edit(version("v2"))
        service.bring_up()
        eventually(lambda: {get(each, token) for each in (idle, busy, doomed)} == {"v2"})
        assert old_serve.version == "v1"
        operator.kill()
        operator.start()
        consistently(old.get, 5)

        doomed.kill()
        old_serve.release.set()
        assert stream.result() == "v1"
        eventually(lambda: not api.find("rayclusters", old.name), timeout=25)


def test_a_canary_splits_requests_and_rolls_back_when_it_is_unhealthy(
    service, api, start_gateway, get
):
    service.create(**incremental(maxSurgePercent=50))
    service.bring_up()
    gateway, token = start_gateway(), service.token()
    service.edit(version("v2"))
    new = service.run(service.cluster("pending").head(), state="DEPLOYING")
    eventually(lambda: new.config["target_capacity"] == 50)
    consistently(lambda: get(gateway, token) == "v1")

    new.state = "RUNNING"
    eventually(lambda: get(gateway, token) == "v2")
    assert service.side("pending")["trafficRoutedPercent"] == 30
    answers = collections.Counter(get(gateway, token) for _ in range(400))
    assert answers.keys() == {"v1", "v2"}
    assert 70 < answers["v2"] < 170

    new.state = "UNHEALTHY"
    rejection = eventually(lambda: service.condition("UpgradeRejected"))
    assert "the application app is UNHEALTHY: a trace" in rejection["message"]
    eventually(lambda: {get(gateway, token) for _ in range(50)} == {"v1"})
    eventually(lambda: len(api.list("rayclusters")) == 1)
    assert not any("a trace" in event["message"] for event in api.list("events"))


def test_only_a_request_that_was_never_sent_is_tried_again(service, start_gateway, get):
    service.create(workers=1)
    cluster, head = service.bring_up()
    (pod,) = cluster.workers()
    worker = service.run(pod, config=head.config)
    gateway, token = start_gateway(), service.token()
    assert {get(gateway, token) for _ in range(40)} == {"v1"}
    assert head.requests
    assert worker.requests

    assert get(gateway, token, "/crash") == 503
    assert [path for path, _ in head.requests + worker.requests].count("/crash") == 1

    worker.stop_proxy()
    assert {get(gateway, token) for _ in range(40)} == {"v1"}


def test_a_config_that_serve_refuses_is_said_on_the_object(service):
    service.create()
    _, serve = service.bring_up()

    service.edit({"serveConfigV2": "applications: [{name: app, nonsense: 1}]"})

    eventually(lambda: "no such option" in service.condition("SpecNotApplied")["message"])
    assert serve.version == "v1"


def test_gateway_api_may_come_later_and_leaves_nothing_behind(
    service, operator, control_plane, api
):
    autoscaling = {"enableInTreeAutoscaling": True}
    service.create(cluster=autoscaling, **incremental(gatewayClassName="other"))
    cluster, _ = service.bring_up()
    eventually(lambda: "install it" in service.condition("SpecNotApplied")["message"])

    control_plane.install_crds(
        [schemaless_crd("gateway.networking.k8s.io/v1", kind) for kind in ["Gateway", "HTTPRoute"]]
    )

    route = eventually(lambda: api.get("httproutes", "demo-httproute"), timeout=60)
    (backend,) = route["spec"]["rules"][0]["backendRefs"]
    assert (backend["name"], backend["port"]) == (f"{cluster.name}-serve-svc", PROXY_PORT)
    assert api.get("gateways", "demo-gateway")["spec"]["gatewayClassName"] == "other"
    eventually(lambda: not service.condition("SpecNotApplied"))

    operator.kill()
    service.edit({"upgradeStrategy": None, "suspend": True})
    operator.start()
    eventually(lambda: service.condition("Suspended")["status"] == "True")
    assert api.list("httproutes") == api.list("gateways") == api.list("rayclusters") == []
    assert not names(api.list("services", "ray.io/originated-from-crd=RayService"))


def test_deleting_a_service_deletes_its_clusters_first(service, api):
    service.create()
    service.bring_up()

    api.delete("rayservices", "demo")

    eventually(lambda: not api.find("rayservices", "demo"))
    assert api.list("rayclusters") == []
