"""What real Ray says of its use, and a real client that wakes it."""

import pytest

from tests.e2e.pods import name
from tests.e2e.through_gateway.support import WHERE_A_TASK_RUNS, Served, lone_head, session
from tests.harness import Cluster, eventually

LEAVE_THINGS_BEHIND = """
import ray
from ray import serve
ray.init(namespace="mine")
ray.remote(num_cpus=0)(type("Keeper", (), {})).options(name="keeper", lifetime="detached").remote()
ray.get(ray.util.placement_group([{"CPU": 0.1}], name="room", lifetime="detached").ready())
idle = {"min_replicas": 0, "initial_replicas": 0}
serve.run(serve.deployment(name="zero", autoscaling_config=idle)(lambda: "").bind(), name="shop")
"""
CLEAR = "import ray; from ray import serve; ray.init(namespace='mine'); "


def await_user(cluster, words):
    eventually(lambda: words in cluster.condition("Asleep")["message"], 60, words)


def await_sleep(cluster):
    eventually(lambda: cluster.condition("Ready")["reason"] == "Asleep", 90, "sleep")
    assert not cluster.pods()


def test_an_idle_cluster_sleeps_and_ray_init_wakes_it(namespace, ingress):
    served = Served(namespace, lone_head("dozy", sleep_after="5s"))
    cluster = Cluster(namespace.api, served.name)
    await_sleep(cluster)
    with session(served.user(), served.address) as python:
        assert python.run(WHERE_A_TASK_RUNS) == name(served.head)
        assert "it was asleep, and is being woken" in python.output
        await_user(cluster, "a connection through the gateway")


@pytest.mark.full
def test_each_kind_of_work_keeps_it_awake_and_rays_own_does_not(namespace):
    served = Served(namespace, lone_head("busy", sleep_after="1h")).wait()
    cluster = Cluster(namespace.api, served.name)
    namespace.run_ray(served.name, LEAVE_THINGS_BEHIND)
    submit = ("ray", "job", "submit", "--no-wait", "--submission-id=nap", "--", "sleep", "600")
    namespace.exec(name(served.head), *submit)
    served.patch({"metadata": {"annotations": {"rayway.dev/sleep-after": "5s"}}})

    await_user(cluster, "job nap")
    namespace.exec(name(served.head), "ray", "job", "stop", "nap")
    for user, removal in [
        ("actor keeper", "ray.kill(ray.get_actor('keeper'))"),
        (
            "placement group room",
            "ray.util.remove_placement_group(ray.util.get_placement_group('room'))",
        ),
        ("Serve application shop", "serve.delete('shop')"),
    ]:
        await_user(cluster, user)
        namespace.run_ray(served.name, CLEAR + removal)
    await_sleep(cluster)
