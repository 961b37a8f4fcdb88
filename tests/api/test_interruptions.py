"""A stale cache, a lost reply or kill -9 never makes a second head or surplus workers."""

import threading

import pytest

from tests.harness import Peaks, consistently, eventually, name_of, names, refusal, worker_group

WRITES = "POST PUT PATCH DELETE"


def is_no_event(request):
    return request.resource != "events"


@pytest.mark.parametrize("reply", [None, refusal(504, "Timeout")], ids=["cut", "504"])
def test_every_reply_to_a_write_is_lost(proxy, proxied_operator, create, node, history, reply):
    proxy.on(WRITES, "", lambda request: proxy.lose_reply(request) or reply)

    cluster = create(workers=3, enableInTreeAutoscaling=True, authOptions={}).bring_up()
    old = cluster.head()
    node.failed(old)
    cluster.await_new_head(old)
    cluster.bring_up()

    assert history.peaks() == Peaks(heads=1, workers=3)
    assert len(history.made()) == 5


def test_replies_are_lost_while_the_cache_is_stale(
    proxy, proxied_operator, create, history, settle
):
    cluster = create(suspend=True, workers=3, enableInTreeAutoscaling=True)
    cluster.await_status(state="suspended")
    proxy.on("POST", "pods", proxy.lose_reply)
    proxy.on("GET", "pods", lambda _: refusal(500, "InternalError"), times=8)

    with proxy.stale("pods"):
        cluster.edit(suspend=False)
        cluster.await_workers(3)
        cluster.edit(rayVersion="2.54.1")
        settle()

    cluster.bring_up()
    assert len(history.made()) == 4


def test_scaling_up_and_down_on_a_stale_cache(proxy, proxied_operator, create, history):
    cluster = create(workers=2).bring_up()

    with proxy.stale("pods"):
        for count in (4, 1, 3):
            cluster.edit_group(replicas=count)
            cluster.await_workers(count)

    assert len(cluster.bring_up().workers()) == 3
    assert history.peaks() == Peaks(heads=1, workers=4)
    assert len(history.made()) == 7


def test_a_worker_removed_by_the_autoscaler_is_not_replaced_from_a_stale_spec(
    proxy, proxied_operator, create, node, history
):
    cluster = create(workers=2, enableInTreeAutoscaling=True).bring_up()
    idle = name_of(cluster.workers()[0])

    with proxy.stale("rayclusters"):
        cluster.edit_group(replicas=1, scaleStrategy={"workersToDelete": [idle]})
        # Ray drains the node, which ends its pod.
        start = len(proxy.seen(WRITES))
        node.succeeded(idle)
        eventually(lambda: len(proxy.seen(WRITES)) >= start + 2)

    cluster.await_workers(1)
    assert len(history.made()) == 3


@pytest.mark.parametrize("lands", ["before the restart", "after the restart"])
def test_the_operator_is_killed_at_every_write(
    proxy, proxied_operator, create, node, history, lands
):
    operator, doomed, turn = proxied_operator, [], threading.Lock()

    def land():
        while doomed:
            proxy.forward(doomed.pop())

    def kill(request):
        with turn:
            process.kill()
            land()
            doomed.append(request)
            # A late status write renames the pods still to be made, which is tested below.
            if lands == "before the restart" or request.resource == "rayclusters/status":
                land()

    def survive_until(check):
        def step():
            nonlocal process
            with turn:
                if process.poll() is not None:
                    operator.kill()
                    process = operator.start(wait=False).process
            return check()

        eventually(step, timeout=90)

    process = operator.process
    proxy.on(WRITES, "", kill, where=is_no_event)

    groups = [worker_group("a", 2), worker_group("b", numOfHosts=2)]
    cluster = create(workers=groups, enableInTreeAutoscaling=True)
    survive_until(lambda: len(cluster.pods()) == 5)
    lost = [cluster.head(), cluster.workers("a")[0], cluster.workers("b")[0]]
    for pod in lost:
        node.failed(pod)
    survive_until(lambda: len(names(cluster.pods()) - names(lost)) == 5)
    with turn:
        proxy.heal()
        land()
        operator.kill()
    operator.start()

    assert len(cluster.bring_up().pods()) == 5
    assert history.peaks() == Peaks(heads=1, workers=4)


@pytest.fixture
def held_creates(proxy, proxied_operator, create):
    """A cluster whose operator was killed with its three pod creations still on their way."""
    proxy.on("POST", "pods", proxy.hang)
    cluster = create(workers=2, enableInTreeAutoscaling=True)
    eventually(lambda: len(proxy.seen("POST", "pods")) == 3)
    proxied_operator.kill()
    requests = proxy.seen("POST", "pods")
    proxy.heal()
    proxied_operator.start()
    return cluster.bring_up(), requests


def test_creations_that_land_after_a_restart_add_nothing(proxy, history, held_creates):
    cluster, requests = held_creates

    assert [proxy.forward(request).status for request in requests] == [409] * 3

    assert len(cluster.pods()) == len(history.made()) == 3


def test_creations_that_land_after_their_pods_were_replaced_are_undone(proxy, node, held_creates):
    cluster, requests = held_creates
    for pod in cluster.pods():
        node.remove(pod)
    eventually(lambda: len(cluster.pods()) == 3)
    working = names(cluster.bring_up().pods())

    for request in requests:
        proxy.forward(request)

    eventually(lambda: names(cluster.pods()) == working, timeout=5, what="the late pods to go")


def test_a_creation_that_a_late_status_write_has_renamed_is_undone(
    proxy, proxied_operator, create, node, history, settle
):
    """It takes two operators in a row that die with a write on its way."""

    def die_at(verb, resource, cause):
        before = len(proxy.seen(verb, resource))
        proxy.on(verb, resource, proxy.hang, times=1)
        cause()
        (request,) = eventually(lambda: proxy.seen(verb, resource)[before:])
        proxied_operator.kill()
        return request

    cluster = create().bring_up()
    settle()
    status = die_at("PUT", "rayclusters/status", lambda: cluster.edit(rayVersion="2.54.1"))
    node.remove(cluster.workers()[0])
    creation = die_at("POST", "pods", proxied_operator.start)
    assert proxy.forward(status).status == 200
    proxied_operator.start()
    node.ready(*cluster.await_workers(1))
    working = names(cluster.bring_up().pods())

    assert proxy.forward(creation).status == 201

    eventually(lambda: names(cluster.pods()) == working, timeout=5, what="the late pod to go")
    assert history.peaks() == Peaks(heads=1, workers=2)


def test_a_late_delete_spares_the_next_head_of_the_same_name(proxy, start_operator, create, node):
    env = {"ENABLE_DETERMINISTIC_HEAD_POD_NAME": "true"}
    operator = start_operator(credentials=proxy.credentials, env=env)
    cluster = create().bring_up()
    old = cluster.head()
    proxy.on("DELETE", "pods", proxy.hang, times=1)
    node.failed(old)
    (late,) = eventually(lambda: proxy.seen("DELETE", "pods"))
    operator.kill()
    operator.start()
    new = cluster.await_new_head(old)

    assert proxy.forward(late).status == 409

    assert name_of(new) == name_of(old) == "demo-head"


def test_a_refused_delete_adds_no_pod(proxy, proxied_operator, create, node, history):
    cluster = create().bring_up()
    old = cluster.head()
    proxy.on("DELETE", "pods", lambda _: refusal(403, "Forbidden"))

    node.failed(old)

    cluster.await_condition("ReplicaFailure", True, "FailedDeleteHeadPod")
    consistently(lambda: len(cluster.pods()) == 2, 0.3)
    proxy.heal()
    cluster.await_new_head(old)
    assert cluster.bring_up().condition("ReplicaFailure") is None
    assert history.peaks().heads == 1


def test_pods_are_replaced_while_status_writes_are_refused(proxy, proxied_operator, create, node):
    cluster = create().bring_up()
    old = cluster.head()
    proxy.on("PUT", "rayclusters/status", lambda _: refusal(403, "Forbidden"))

    node.failed(old)

    cluster.await_new_head(old)


def test_status_writes_that_fail_are_retried_calmly(proxy, proxied_operator, create, node, history):
    cluster = create().bring_up()
    old, start = cluster.head(), len(proxy.seen("PUT"))
    proxy.on("PUT", "rayclusters/status", lambda _: refusal(500, "InternalError"))

    node.failed(old)

    eventually(lambda: len(proxy.seen("PUT")) > start)
    consistently(lambda: len(proxy.seen("PUT")) < start + 10, 0.5)
    proxy.heal()
    cluster.await_new_head(old)
    assert history.peaks().heads == 1
