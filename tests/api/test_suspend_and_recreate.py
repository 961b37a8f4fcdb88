"""The two ways in which a cluster loses all its pods on purpose."""

import pytest

from tests.harness import Peaks, eventually, name_of, names, worker_group

pytestmark = pytest.mark.usefixtures("operator")

RECREATE = {"type": "Recreate"}


def template_with(image):
    template = worker_group()["template"]
    template["spec"]["containers"][0]["image"] = image
    return template


@pytest.mark.parametrize("resume", [False, None], ids=["false", "removed"])
def test_suspend_removes_the_pods_and_keeps_the_rest(create, resume):
    cluster = create(workers=2).bring_up()
    before, service = names(cluster.pods()), cluster.head_service()

    cluster.edit(suspend=True)

    cluster.await_condition("RayClusterSuspended", True, "RayClusterSuspended")
    cluster.await_condition("RayClusterSuspending", False)
    cluster.await_condition("RayClusterProvisioned", False)
    cluster.await_condition("Ready", False)
    assert cluster.status()["state"] == "suspended"
    assert cluster.pods() == []

    cluster.edit(suspend=resume)

    cluster.bring_up().await_condition("RayClusterSuspended", False)
    assert cluster.status()["state"] == "ready"
    assert names(cluster.pods()).isdisjoint(before)
    assert cluster.head_service() == service


def test_a_cluster_born_suspended_starts_with_the_templates_it_has_on_resuming(create, history):
    cluster = create(suspend=True)
    cluster.await_status(state="suspended")

    cluster.edit(suspend=False, workerGroupSpecs=[worker_group(template=template_with("ray:new"))])

    (worker,) = cluster.bring_up().workers()
    assert worker["spec"]["containers"][0]["image"] == "ray:new"
    assert len(history.made()) == 2


def test_a_suspension_once_begun_completes(create, node, api):
    cluster = create()
    (slow,) = cluster.await_workers(1)
    node.bind(slow)
    cluster.bring_up()

    cluster.edit(suspend=True)
    cluster.await_condition("RayClusterSuspending", True, "RayClusterSuspending")
    eventually(lambda: not cluster.pods())
    cluster.edit(suspend=False)
    cluster.await_observed()

    # Kueue frees the quota when the state stops being "ready".
    assert cluster.status()["state"] == "ready"
    cluster.await_condition("Ready", False, saying=[slow])
    assert names(api.list("pods")) == {slow}
    node.remove(slow)
    cluster.bring_up()


def test_without_a_strategy_an_edit_reaches_only_new_pods(create):
    cluster = create().bring_up()
    before = names(cluster.pods())

    cluster.edit_group(template=template_with("ray:new"), replicas=2)

    pods = cluster.bring_up().pods()
    new = [pod for pod in pods if pod["spec"]["containers"][0]["image"] == "ray:new"]
    assert len(new) == 1
    assert names(pods) - names(new) == before


def test_recreate_replaces_every_pod_once(create, history):
    cluster = create(workers=2, upgradeStrategy=RECREATE).bring_up()
    before = names(cluster.pods())

    cluster.edit_group(template=template_with("ray:new"))

    cluster.bring_up()
    assert names(cluster.pods()).isdisjoint(before)
    assert {pod["spec"]["containers"][0]["image"] for pod in cluster.workers()} == {"ray:new"}
    assert history.peaks() == Peaks(heads=1, workers=2)
    assert len(history.made()) == 6


def test_recreate_is_not_set_off_by_scaling_or_by_being_turned_on(create):
    cluster = create(workers=2).bring_up()
    head, (listed, kept) = name_of(cluster.head()), names(cluster.workers())

    cluster.edit(upgradeStrategy=RECREATE)
    cluster.await_observed()
    cluster.edit_group(
        replicas=3, minReplicas=1, maxReplicas=7, scaleStrategy={"workersToDelete": [listed]}
    )

    assert names(cluster.bring_up().pods()) > {head, kept}


def test_under_recreate_no_new_worker_is_sent_to_the_old_head(create, node):
    cluster = create(upgradeStrategy=RECREATE)
    head = cluster.head()
    node.bind(head)
    old = names(cluster.bring_up().workers())

    cluster.edit_head(rayStartParams={"num-cpus": "0"})

    cluster.await_condition("Ready", False, saying=[name_of(head), "terminating"])
    assert names(cluster.workers()).isdisjoint(old)
    for worker in cluster.workers():
        assert "rayway.dev/head-address" not in worker["metadata"].get("annotations", {})
    node.remove(head)
    cluster.bring_up()
