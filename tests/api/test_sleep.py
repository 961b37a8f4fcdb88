"""Sleep and wake between a real operator and real gateways, with the rights of the chart."""

import contextlib
import http.client
import http.server
import itertools
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import (
    Cluster,
    Gateway,
    consistently,
    eventually,
    free_port,
    name_of,
    ray_cluster,
    ray_job,
    rayway_binary,
)
from tests.harness.chart import DOMAIN
from tests.harness.node import running_status
from tests.harness.stand_in_head import new_host

GATEWAY = "rayway-gateway"
PORT = free_port()
TOKEN = "demo-token"
AFTER = {"rayway.dev/sleep-after": "5s"}
RECORD = "rayway.dev/asleep-since"
READ = {"get", "list", "watch"}
NO_ROWS = {"data": {"result": {"total": 0, "num_after_truncation": 0, "result": []}}}


class Dashboard(http.server.ThreadingHTTPServer):
    """That of an idle head, until a test changes `replies`. A path in `held` is not answered."""

    def __init__(self):
        self.ip = new_host()
        self.replies = {
            "/api/jobs/": [],
            "/api/component_activities": {"driver": {"is_active": "INACTIVE"}},
            "/api/v0/actors": NO_ROWS,
            "/api/v0/placement_groups": NO_ROWS,
        }
        self.held = {"/slow"}
        self.released = threading.Event()
        super().__init__((self.ip, PORT), self.Handler)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            if path in self.server.held:
                self.server.released.wait()
            body = json.dumps(self.server.replies.get(path, self.server.ip)).encode()
            self.send_response(200 if self.headers["Authorization"] == f"Bearer {TOKEN}" else 401)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass


@pytest.fixture
def operator(released_operator):
    return released_operator


@pytest.fixture
def start_gateway(release, api, stack, tmp_path):
    numbers = itertools.count()

    def start(kept=("--domain", "--drain-lease")):
        kubeconfig = release.credentials(GATEWAY).write_kubeconfig(tmp_path / "gateway.kubeconfig")
        flags = [flag for flag in release.arguments(GATEWAY) if flag.startswith(kept)]
        flags += [f"--kubeconfig={kubeconfig}", f"--namespace={api.namespace}"]
        return stack.enter_context(Gateway(tmp_path / f"gateway-{next(numbers)}.log", flags))

    return start


@pytest.fixture
def cluster(operator, api, create):
    metadata = {"name": "token"}
    data = {"auth_token": TOKEN}
    api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})
    manifest = ray_cluster(workers=0, authOptions={"secretName": "token"})
    manifest["metadata"]["annotations"] = AFTER | {"rayway.dev/public-serve": "true"}
    manifest["spec"]["headGroupSpec"]["rayStartParams"] = {"dashboard-port": str(PORT)}
    return create(manifest)


@pytest.fixture
def run_head(cluster, node, stack):
    def run():
        dashboard = stack.enter_context(Dashboard())
        stack.callback(dashboard.shutdown)
        stack.callback(dashboard.released.set)
        pod = cluster.head()
        node.set_status(pod, running_status({**pod, "status": {"podIP": dashboard.ip}}))
        return dashboard

    return run


@pytest.fixture
def get(api):
    def get(gateway, token=TOKEN, path="/", role="cluster", headers=()):
        connection = http.client.HTTPConnection("127.0.0.1", gateway.port, timeout=60)
        with contextlib.closing(connection):
            sent = {"Host": f"demo--{api.namespace}--{role}.{DOMAIN}", **dict(headers)}
            sent |= {"Authorization": f"Bearer {token}"} if token else {}
            connection.request("GET", path, headers=sent)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    return get


def has_record(cluster):
    return RECORD in cluster.get()["metadata"]["annotations"]


def await_sleep(cluster):
    eventually(lambda: has_record(cluster), 30)
    cluster.await_condition("Ready", False, "Asleep")


def put_to_sleep(api, cluster):
    """As a restored backup has it: the record, and no pods."""
    cluster.head()
    cluster.edit(suspend=True)
    cluster.await_condition("RayClusterSuspended")
    record = {"annotations": {RECORD: "2020-01-01T00:00:00Z"}}
    api.patch("rayclusters", "demo", {"metadata": record, "spec": {"suspend": False}})
    cluster.await_condition("Ready", False, "Asleep")


def test_an_idle_cluster_sleeps_until_a_caller_with_access_comes(
    release, control_plane, api, operator, cluster, run_head, start_gateway, get
):
    gateway = start_gateway()
    run_head()
    await_sleep(cluster)
    assert not cluster.pods()
    assert cluster.get()["metadata"]["generation"] == 1
    assert gateway.metrics()['rayway_gateway_routes{state="asleep"}'] == 1

    where = (f"--kubeconfig={control_plane.kubeconfig}", "-n", api.namespace)
    for command, words in ("status", "Asleep"), ("doctor", "is asleep"):
        line = [rayway_binary(), command, "raycluster/demo", *where]
        said = subprocess.run(line, capture_output=True, text=True, timeout=60, check=False).stdout
        assert words in said
        assert "suspended" not in said.lower()
        assert "pods-missing" not in said

    version = cluster.get()["metadata"]["resourceVersion"]
    operator.stop()
    operator.start()
    assert [get(gateway, token)[0] for token in ("", "guess")] == [401, 401]
    assert get(gateway, "", role="serve")[0] == 503
    consistently(lambda: cluster.get()["metadata"]["resourceVersion"] == version, 2)

    with ThreadPoolExecutor() as pool:
        held = pool.submit(get, gateway)
        successor = run_head()
        assert held.result() == (200, json.dumps(successor.ip))
    assert not has_record(cluster)
    assert release.verbs(api.namespace, "ray.io", "rayclusters", "demo", GATEWAY) <= READ


@pytest.mark.parametrize(
    "request_",
    [{"path": "/_rayway/info"}, {"headers": {"Sec-Fetch-Mode": "navigate"}}],
    ids=["rayway", "browser"],
)
def test_a_caller_that_is_not_held_wakes_it_and_is_told(api, cluster, start_gateway, get, request_):
    put_to_sleep(api, cluster)
    assert "it was asleep, and is being woken" in get(start_gateway(), **request_)[1]
    assert cluster.head()


def test_a_gateway_that_cannot_wake_it_says_how_to(api, cluster, start_gateway, get):
    put_to_sleep(api, cluster)
    status, text = get(start_gateway(kept="--domain"))
    assert status == 503
    assert f"kubectl annotate raycluster demo -n {api.namespace} {RECORD}-" in text
    api.patch("rayclusters", "demo", {"metadata": {"annotations": {RECORD: None}}})
    assert cluster.head()


def test_a_request_through_any_replica_keeps_it_awake(cluster, run_head, start_gateway, get):
    _, other = start_gateway(), start_gateway()
    dashboard = run_head()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(get, other, path="/slow")
        try:
            cluster.await_condition("Asleep", False, "InUse", ["a connection through the gateway"])
            consistently(lambda: not has_record(cluster), 12)
        finally:
            dashboard.released.set()
        assert slow.result()[0] == 200
    await_sleep(cluster)


def test_the_claim_of_a_dead_replica_wakes_nothing(release, api, operator, cluster):
    put_to_sleep(api, cluster)
    operator.stop()
    claim = f"2020-01-01T00:00:00Z {cluster.get()['metadata']['uid'][:8]}"
    annotations = {"claims.rayway.dev/dead": claim}
    release.api.patch("leases", GATEWAY, {"metadata": {"annotations": annotations}})
    operator.start()
    consistently(lambda: has_record(cluster), 2)


def test_work_that_begins_after_the_gateway_has_closed_keeps_the_pods(
    cluster, run_head, start_gateway, get
):
    gateway, dashboard, head = start_gateway(), run_head(), name_of(cluster.head())
    eventually(lambda: has_record(cluster))
    dashboard.replies["/api/jobs/"] = [{"status": "PENDING", "submission_id": "late"}]
    cluster.await_condition("Asleep", False, "InUse", ["job late"])
    assert get(gateway) == (200, json.dumps(dashboard.ip))
    assert name_of(cluster.head()) == head


def test_a_head_that_hangs_stays_up_and_its_cluster_is_still_looked_after(cluster, run_head):
    run_head().held.add("/api/v0/actors")
    cluster.await_condition("Ready")
    cluster.edit(workerGroupSpecs=ray_cluster()["spec"]["workerGroupSpecs"])
    cluster.await_workers(1)
    cluster.await_condition("Asleep", False, "ActivityUnknown", ["/api/v0/actors"])


def test_a_rayjob_that_selects_it_keeps_it_awake(api, cluster, run_head):
    run_head()
    api.create(ray_job("guest", on="demo"))
    cluster.await_condition("Asleep", False, "InUse", ["RayJob guest"])


def test_jobs_and_services_are_told_that_they_never_sleep(api, operator):
    job = ray_job()
    job["metadata"]["annotations"] = AFTER
    api.create(job)
    (made,) = eventually(lambda: api.list("rayclusters"))
    Cluster(api, name_of(made)).await_condition("SpecNotApplied", saying=["RayJob never sleeps"])

    spec = {"serveConfigV2": "applications: []", "rayClusterConfig": ray_cluster()["spec"]}
    api.create(job | {"kind": "RayService", "spec": spec})
    eventually(lambda: "never sleeps" in str(api.get("rayservices", "demo")["status"]))
