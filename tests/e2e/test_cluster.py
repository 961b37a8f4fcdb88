"""Real Ray under the operator, from creation to deletion."""

import base64

import pytest

from tests.e2e.pods import name, restarts
from tests.harness import eventually
from tests.harness.lab import example, has_condition


def test_ready_means_that_the_dashboard_answers_and_a_task_can_run(lab, namespace):
    namespace.apply(example("cluster"))
    namespace.wait("raycluster/demo")

    head = namespace.head("demo")
    assert lab.http_get((head["status"]["podIP"], 8265), "/api/gcs_healthz") == (200, "success")
    (worker,) = namespace.pods("demo", "worker")
    assert namespace.run_ray("demo") == name(worker)
    assert restarts(head) == restarts(worker) == 0
    host = namespace.exec(name(worker), "printenv", "FQ_RAY_IP").strip()
    assert host == f"demo-head-svc.{namespace.name}.svc.lab.test"

    namespace.kubectl("delete", "raycluster/demo", "--wait=false")
    eventually(lambda: not namespace.api.list("services"), 60)
    eventually(
        lambda: all("deletionTimestamp" in pod["metadata"] for pod in namespace.api.list("pods"))
    )


@pytest.mark.parametrize(
    "how", ["asked for", pytest.param("beside envFrom", marks=pytest.mark.full)]
)
def test_only_callers_with_the_token_get_in(lab, namespace, how):
    cluster = example("token-auth")
    if how == "beside envFrom":
        del cluster["spec"]["authOptions"]
        head = cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
        head["envFrom"] = [{"configMapRef": {"name": "absent", "optional": True}}]
    namespace.apply(cluster)
    namespace.wait("raycluster/private")
    token = base64.b64decode(namespace.api.get("secrets", "private")["data"]["auth_token"]).decode()
    dashboard = (namespace.head("private")["status"]["podIP"], 8265)

    assert lab.http_get(dashboard, "/api/jobs/")[0] == 401
    assert lab.http_get(dashboard, "/api/jobs/", {"Authorization": "Bearer wrong"})[0] == 403
    assert lab.http_get(dashboard, "/api/jobs/", {"Authorization": f"Bearer {token}"})[0] == 200
    assert "-worker-" in namespace.run_ray("private")
    assert token not in lab.kubectl("logs", "--namespace=rayway-system", "deployment/rayway")


def test_a_lost_head_is_replaced_and_its_worker_joins_the_new_one(lab, namespace):
    cluster = example("cluster")
    cluster["spec"]["authOptions"] = {"mode": "disabled"}
    cluster["spec"]["headGroupSpec"]["serviceType"] = "NodePort"
    cluster["spec"]["headGroupSpec"]["template"]["spec"]["restartPolicy"] = "Never"
    worker = cluster["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"][0]
    worker["env"] = [{"name": "RAY_gcs_rpc_server_reconnect_timeout_s", "value": "3"}]
    namespace.apply(cluster)
    namespace.wait("raycluster/demo")
    first = name(namespace.head("demo"))
    port = namespace.api.get("rayclusters", "demo")["status"]["endpoints"]["dashboard"]
    assert lab.http_get(("10.200.0.1", int(port)), "/api/jobs/")[0] == 200

    namespace.exec(first, "pkill", "-KILL", "gcs_server")

    eventually(lambda: not has_condition(namespace.api.get("rayclusters", "demo")), 60)
    assert namespace.api.get("rayclusters", "demo")["status"]["state"] == "ready"
    eventually(lambda: name(namespace.head("demo")) != first, 60)
    namespace.wait("raycluster/demo")
    count_nodes = "import ray; ray.init(logging_level='error'); print(len(ray.nodes()))"
    assert namespace.run_ray("demo", count_nodes) == "2"
    assert "-worker-" in namespace.run_ray("demo")


@pytest.mark.full
def test_a_suspended_cluster_comes_back(namespace):
    namespace.apply(example("cluster"))
    namespace.wait("raycluster/demo")

    namespace.api.patch("rayclusters", "demo", {"spec": {"suspend": True}})
    namespace.wait("raycluster/demo", "condition=RayClusterSuspended")
    assert not namespace.api.list("pods")

    namespace.api.patch("rayclusters", "demo", {"spec": {"suspend": None}})
    namespace.wait("raycluster/demo")
    assert "-worker-" in namespace.run_ray("demo")


@pytest.mark.full
def test_users_shell_and_resource_names_reach_ray_as_meant(namespace):
    cluster = example("cluster")
    head, group = cluster["spec"]["headGroupSpec"], cluster["spec"]["workerGroupSpecs"][0]
    head["rayStartParams"] |= {
        "port": "6380",
        "resources": '"{\\"head\\": 1}"',
        "node-ip-address": "$(hostname -i | cut -d' ' -f1)",
    }
    head["template"]["spec"]["containers"][0]["args"] = ["echo ran > /tmp/first\n"]
    group["resources"] = {"it's $(HOME) `id`": "2"}
    group["labels"] = {"zone": "a"}
    namespace.apply(cluster)
    namespace.wait("raycluster/demo")

    script = """if True:
        import ray
        ray.init(logging_level="error")
        resources = ray.cluster_resources()
        zones = [node["Labels"].get("zone") for node in ray.nodes()]
        print(resources["head"], resources["it's $(HOME) `id`"], "a" in zones)
        print(open("/tmp/first").read())
    """
    assert namespace.run_ray("demo", script) == "1.0 2.0 True\nran"
