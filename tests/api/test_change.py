"""Pods that differ from the spec, rolls, drains and the disruption budget."""

import pytest

from tests.harness import (
    Cluster,
    Node,
    consistently,
    eventually,
    name_of,
    names,
    ray_cluster,
    worker_group,
)
from tests.harness.fronts import own_address

ROLL = "rayway.dev/roll-workers"
TIMEOUT = "rayway.dev/worker-drain-timeout"
BUDGET = "rayway.dev/disruption-budget"

pytestmark = pytest.mark.usefixtures("operator")


def annotate(cluster, key, value):
    cluster.api.patch("rayclusters", cluster.name, {"metadata": {"annotations": {key: value}}})


def template_with(**container):
    template = worker_group()["template"]
    template["spec"]["containers"][0] |= container
    return template


def test_an_edit_shows_and_a_roll_replaces_only_that_group(create, node):
    cluster = create(workers=[worker_group("a", 2), worker_group("b")])
    for pod in cluster.await_workers(3):
        node.bind(pod)
    cluster.bring_up()
    old, others = names(cluster.workers("a")), names(cluster.workers("b") + cluster.heads())
    assert cluster.condition("PodsOutdated") is None

    cluster.edit_group(template=template_with(image="rayproject/ray:2.54.0-gpu"))
    cluster.await_condition("PodsOutdated", True, "SpecChanged", ["2 of 2 pods of group a", ROLL])
    assert names(cluster.workers("a")) == old

    annotate(cluster, ROLL, "1")
    (first,) = eventually(lambda: old - names(cluster.workers("a")))
    assert cluster.api.get("pods", first)["metadata"]["deletionGracePeriodSeconds"] == 600
    cluster.await_workers(2, "a")
    cluster.bring_up().await_condition("PodsOutdated", True, "Rolling", [f"{first} drains until"])
    consistently(lambda: len(old & names(cluster.workers("a"))) == 1, 3.5)

    node.remove(first)
    cluster.await_workers(2, "a", without=old)
    eventually(lambda: cluster.condition("PodsOutdated") is None)
    assert others <= names(cluster.pods())


def test_a_roll_does_not_bring_another_ray(create):
    cluster = create().bring_up()
    before = names(cluster.pods())
    annotate(cluster, ROLL, "100%")

    cluster.edit_group(template=template_with(image="rayproject/ray:2.55.0"))

    cluster.await_condition("PodsOutdated", True, "RollHeld", ["2.55.0", "2.54.0", "suspend"])
    assert names(cluster.pods()) == before


def test_pods_without_a_hash_are_left_alone_until_they_differ(create, settle):
    cluster = create(workers=2).bring_up()
    before = names(cluster.pods())
    cluster.edit_group(maxReplicas=5)
    for pod in before:
        cluster.api.patch("pods", pod, {"metadata": {"annotations": None}})
    cluster.await_observed()
    settle()
    assert cluster.condition("PodsOutdated") is None

    annotate(cluster, ROLL, "1")
    eventually(lambda: all("annotations" in pod["metadata"] for pod in cluster.pods()))
    settle()
    assert names(cluster.pods()) == before

    cluster.edit_group(rayStartParams={"num-cpus": "3"})
    eventually(lambda: before - names(cluster.pods()))


def test_a_silent_head_holds_a_removed_group_only_until_the_deadline(api, serve):
    address, calls = own_address(), []
    serve(lambda caller: calls.append(1) or caller.makefile("rb").read(), (address, 6379))
    own_hook = {"preStop": {"exec": {"command": ["true"]}}}
    manifest = ray_cluster(workers=[worker_group(template=template_with(lifecycle=own_hook))])
    manifest["metadata"]["annotations"] = {TIMEOUT: "3s"}
    cluster = Cluster(api, name_of(api.create(manifest)))
    Node(api).set_status(cluster.head(), {"podIP": address})
    (worker,) = cluster.await_workers(1)
    for pod in (cluster.head(), worker):
        Node(api).ready(pod)
    cluster.await_condition("SpecNotApplied", saying=["preStop hook of their own"])

    cluster.edit(workerGroupSpecs=[])

    eventually(lambda: calls)
    assert "rayway.dev/drain-until" in cluster.workers()[0]["metadata"]["annotations"]
    cluster.await_workers(0)
    assert (
        "time to drain is over"
        in eventually(lambda: cluster.events("DeletedWorkerPod"))[0]["message"]
    )


def test_the_budget_follows_the_size_and_the_annotation(create, api, settle):
    cluster = create(workers=4).bring_up()
    assert api.list("poddisruptionbudgets") == []

    def await_minimum(count):
        eventually(
            lambda: (
                cluster.child("poddisruptionbudgets", "-workers")["spec"]["minAvailable"] == count
            )
        )

    annotate(cluster, BUDGET, "25%")
    await_minimum(3)
    cluster.edit_group(replicas=1)
    eventually(lambda: api.list("poddisruptionbudgets") == [])
    cluster.edit_group(replicas=2)
    await_minimum(1)
    assert settle() == settle()

    annotate(cluster, BUDGET, None)
    eventually(lambda: api.list("poddisruptionbudgets") == [])


def test_a_mistyped_annotation_is_named(create):
    cluster = create()
    annotate(cluster, ROLL, "true")
    cluster.await_condition("SpecNotApplied", True, "PartlyApplied", [ROLL, "25%"])
