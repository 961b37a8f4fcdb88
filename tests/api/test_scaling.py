"""How many workers there are, and which of them go."""

from collections import defaultdict

import pytest

from tests.harness import (
    ApiError,
    Peaks,
    consistently,
    eventually,
    name_of,
    names,
    plain_pod,
    worker_group,
)

pytestmark = pytest.mark.usefixtures("operator")


def label(pod, key):
    return pod["metadata"]["labels"][f"ray.io/{key}"]


def indices(cluster):
    return sorted(int(label(pod, "worker-group-replica-index")) for pod in cluster.workers())


def replicas(cluster):
    """The names of each replica's pods, by host index."""
    found = defaultdict(dict)
    for pod in cluster.workers():
        hosts = found[label(pod, "worker-group-replica-name")]
        hosts[int(label(pod, "replica-host-index"))] = name_of(pod)
    return list(found.values())


def test_replicas_are_followed_within_their_bounds(create, history):
    cluster = create(workers=[worker_group(replicas=0, minReplicas=1, maxReplicas=4)])
    first = cluster.await_workers(1)

    cluster.edit_group(replicas=9)
    most = cluster.await_workers(4)
    assert most > first
    assert indices(cluster) == [0, 1, 2, 3]

    cluster.edit_group(replicas=2)
    assert cluster.await_workers(2) < most
    cluster.bring_up().await_status(desiredWorkerReplicas=2, readyWorkerReplicas=2)
    assert len(history.made()) == 5


def test_scaling_down_keeps_the_workers_that_are_ready(create, node):
    cluster = create(workers=3)
    cluster.await_workers(3)
    (last,) = cluster.pods("ray.io/worker-group-replica-index=2")
    node.ready(last)
    cluster.await_status(readyWorkerReplicas=1)

    cluster.edit_group(replicas=1)

    assert cluster.await_workers(1) == {name_of(last)}


def test_a_large_group_is_made_exactly_once(create, history):
    create(workers=150).await_workers(150)

    assert len(history.made()) == 151


def test_workers_to_delete_reaches_only_this_clusters_workers(create, api, settle):
    other = create(name="other").bring_up()
    api.create(plain_pod({"name": "bystander"}))
    cluster = create(workers=3, enableInTreeAutoscaling=True).bring_up()
    before = names(api.list("pods"))
    chosen = name_of(cluster.workers()[1])
    listed = [chosen, name_of(cluster.head()), *names(other.pods()), "bystander", "gone", "../x"]

    cluster.edit_group(replicas=2, scaleStrategy={"workersToDelete": listed})

    cluster.await_workers(2)
    settle()
    assert names(api.list("pods")) == before - {chosen}
    group = cluster.get()["spec"]["workerGroupSpecs"][0]
    assert group["scaleStrategy"]["workersToDelete"] == listed


def test_a_listed_worker_is_replaced_if_replicas_stay(create, history):
    cluster = create(workers=2)
    chosen, kept = cluster.await_workers(2)

    cluster.edit_group(scaleStrategy={"workersToDelete": [chosen]})

    assert kept in cluster.await_workers(2, without=[chosen])
    assert indices(cluster) == [0, 1]
    assert history.peaks() == Peaks(heads=1, workers=2)


def test_with_autoscaling_surplus_workers_stay_until_they_are_named(create):
    cluster = create(workers=3, enableInTreeAutoscaling=True).bring_up()
    workers = names(cluster.workers())

    cluster.edit_group(replicas=1)

    cluster.await_observed()
    assert names(cluster.workers()) == workers
    cluster.edit_group(scaleStrategy={"workersToDelete": [workers.pop()]})
    assert cluster.await_workers(2) == workers


@pytest.mark.parametrize("autoscaling", [False, True])
def test_removing_a_group_removes_its_pods(create, autoscaling):
    groups = [worker_group("a", 2), worker_group("b", 1)]
    cluster = create(workers=groups, enableInTreeAutoscaling=autoscaling).bring_up()
    kept = names(cluster.workers("b"))

    cluster.edit(workerGroupSpecs=groups[1:])

    assert cluster.await_workers(1) == kept


def test_groups_whose_pod_names_are_cut_alike_do_not_clash(create):
    groups = [worker_group("g" * 55 + letter, 2) for letter in "ab"]

    assert len(create(workers=groups).bring_up().workers()) == 4


def test_a_suspended_group_is_emptied(create):
    cluster = create(workers=[worker_group(replicas=2, minReplicas=1)]).bring_up()

    cluster.edit_group(suspend=True)
    cluster.await_workers(0)
    cluster.bring_up()

    cluster.edit_group(suspend=False)
    cluster.await_workers(2)


@pytest.mark.parametrize("loss", ["failed", "deleted", "listed"])
def test_a_multi_host_replica_goes_and_returns_whole(create, node, history, loss):
    cluster = create(workers=[worker_group(replicas=2, numOfHosts=3)]).bring_up()
    hit, spared = replicas(cluster)

    if loss == "listed":
        cluster.edit_group(scaleStrategy={"workersToDelete": [hit[1]]})
    else:
        (node.failed if loss == "failed" else node.remove)(hit[1])

    cluster.await_workers(6, without=hit.values())
    assert spared in replicas(cluster)
    assert [sorted(hosts) for hosts in replicas(cluster)] == [[0, 1, 2]] * 2
    assert history.peaks().workers == 6


def test_multi_host_groups_scale_and_reshape_by_whole_replicas(create, api):
    cluster = create(workers=[worker_group(replicas=2, numOfHosts=2)]).bring_up()
    service = cluster.child("services", "-headless")["spec"]
    assert (service["clusterIP"], service["publishNotReadyAddresses"]) == ("None", True)

    cluster.edit_group(replicas=1)
    old = cluster.await_workers(2)
    assert len(replicas(cluster)) == 1

    cluster.edit_group(numOfHosts=3)
    cluster.await_workers(3, without=old)
    assert [sorted(hosts) for hosts in replicas(cluster)] == [[0, 1, 2]]

    cluster.edit_group(numOfHosts=1)
    cluster.await_workers(1)
    eventually(lambda: not api.find("services", "demo-headless"))


def test_a_worker_stuck_terminating_is_replaced_at_once(create, api, node):
    cluster = create()
    (stuck,) = cluster.await_workers(1)
    node.bind(stuck)
    cluster.bring_up()

    api.delete("pods", stuck)

    cluster.await_workers(1, without=[stuck])
    cluster.bring_up().await_status(readyWorkerReplicas=1)
    assert api.get("pods", stuck)["metadata"]["deletionGracePeriodSeconds"] == 30


@pytest.mark.parametrize("end", ["remove", "failed"])
def test_a_head_stuck_terminating_is_waited_for(create, api, node, history, writes, end):
    cluster = create()
    head = cluster.head()
    node.bind(head, "lost-node")
    cluster.bring_up()

    api.delete("pods", name_of(head), gracePeriodSeconds=1)

    cluster.await_condition("Ready", False, saying=[name_of(head), "lost-node", "unreachable"])
    assert cluster.heads() == []
    assert "delete pods" not in writes()
    getattr(node, end)(head)
    cluster.await_new_head(head)
    assert history.peaks().heads == 1


def set_pod_quota(api, allowed, used):
    """Plays the quota controller. The ConfigMaps show when admission has caught up."""
    hard = {"pods": str(allowed), "configmaps": "0"}
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "quota"}}
    if not api.find("resourcequotas", "quota"):
        api.create(quota | {"spec": {"hard": hard}})
    status = {"hard": hard, "used": {"pods": str(used), "configmaps": "0"}}
    api.patch("resourcequotas/status", "quota", {"status": status})

    def is_enforced():
        try:
            api.create(quota | {"kind": "ConfigMap"}, dryRun="All")
        except ApiError as error:
            return "exceeded quota" in error.message
        return False

    eventually(is_enforced)


def test_a_full_quota_is_reported_calmly_and_recovered_from(create, api, writes):
    cluster = create().bring_up()
    set_pod_quota(api, allowed=3, used=2)

    cluster.edit_group(replicas=40)

    cluster.await_condition("ReplicaFailure", True, "FailedCreateWorkerPod", ["exceeded quota"])
    cluster.await_condition("Ready", False, saying=["exceeded quota"])
    start = len(writes())
    consistently(lambda: cluster.condition("ReplicaFailure"), 2)
    later = writes()[start:]
    assert later.count("create pods") <= 8
    assert later.count("update rayclusters/status") <= 2
    assert len(cluster.events("FailedToCreateWorkerPod")) == 1

    set_pod_quota(api, allowed=100, used=3)
    cluster.await_workers(40)
    eventually(lambda: cluster.condition("ReplicaFailure") is None)


def test_a_failure_is_forgotten_when_the_pod_is_no_longer_wanted(create, api):
    set_pod_quota(api, allowed=0, used=0)
    cluster = create()
    cluster.await_condition("ReplicaFailure", True, "FailedCreateHeadPod", ["exceeded quota"])

    cluster.edit(suspend=True)

    cluster.await_status(state="suspended")
    assert cluster.condition("ReplicaFailure") is None


def test_a_multi_host_replica_cut_short_by_quota_does_not_churn(create, api, writes):
    cluster = create(workers=[worker_group(replicas=0, numOfHosts=4)]).bring_up()
    set_pod_quota(api, allowed=3, used=1)

    cluster.edit_group(replicas=1)

    cluster.await_condition("ReplicaFailure", True, "FailedCreateWorkerPod")
    consistently(lambda: cluster.condition("ReplicaFailure") and "delete pods" not in writes(), 1.5)
    set_pod_quota(api, allowed=100, used=3)
    cluster.bring_up()
    assert [sorted(hosts) for hosts in replicas(cluster)] == [[0, 1, 2, 3]]
