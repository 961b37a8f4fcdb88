"""Lists, watches and retries against a server that misbehaves."""

import time

import pytest

from tests.harness import (
    Cluster,
    Peaks,
    eventually,
    name_of,
    owner_reference,
    plain_pod,
    ray_cluster,
    refusal,
)


def test_only_rays_objects_are_watched(proxy, proxied_operator, create):
    create(enableInTreeAutoscaling=True, authOptions={}).bring_up()

    for request in proxy.seen("LIST WATCH"):
        assert (
            request.resource.startswith(("ray", "rivals"))
            or "ray.io/" in request.query["labelSelector"]
        )
    assert {each.query["allowWatchBookmarks"] for each in proxy.seen("WATCH")} == {"true"}


def test_retry_after_is_obeyed(proxy, proxied_operator, create):
    refused_at = []

    def throttle(_):
        refused_at.append(time.monotonic())
        return refusal(429, "TooManyRequests", retry_after="1")

    proxy.on("POST", "services", throttle, times=2)

    cluster = create().bring_up()

    assert refused_at[1] - refused_at[0] >= 1
    assert cluster.events("FailedToCreateService") == []


def test_lists_and_watches_that_are_refused_are_tried_again(proxy, start_operator, create):
    for verb in ("LIST", "WATCH"):
        proxy.on(verb, "pods", lambda _: refusal(429, "TooManyRequests"), times=1)
        proxy.on(verb, "rayclusters", lambda _: refusal(503, "ServiceUnavailable"), times=1)

    start_operator(credentials=proxy.credentials)

    assert len(create().bring_up().pods()) == 2


@pytest.mark.parametrize(("code", "reason"), [(410, "Expired"), (500, "InternalError")])
def test_what_happened_before_an_error_event_is_not_missed(
    proxy, proxied_operator, create, node, history, code, reason
):
    cluster = create(workers=2).bring_up()
    lost = name_of(cluster.workers()[0])

    with proxy.stale("pods"):
        node.remove(lost)
        proxy.watches("pods")[0].fail(code, reason)

    cluster.await_workers(2, without=[lost])
    full_lists = [each for each in proxy.seen("LIST", "pods") if "labelSelector" in each.query]
    assert len(full_lists) == (2 if code == 410 else 1)
    assert history.peaks() == Peaks(heads=1, workers=2)


def test_a_relist_that_is_older_than_a_write_does_not_undo_it(
    proxy, proxied_operator, create, history
):
    cluster = create(enableInTreeAutoscaling=True).bring_up()

    def list_then_scale(request):
        reply = proxy.forward(request)
        cluster.edit_group(replicas=3)
        cluster.await_workers(3)
        cluster.await_observed()
        return reply

    proxy.on("LIST", "pods", list_then_scale, times=1)
    proxy.watches("pods")[0].fail(410, "Expired")

    eventually(lambda: len(proxy.seen("WATCH", "pods")) == 2)
    assert len(cluster.bring_up().workers()) == 3
    assert len(history.made()) == 4


def test_a_list_is_read_to_its_last_page_though_a_page_expires(proxy, start_operator, create, api):
    cluster = create(workers=260)
    labels = {"ray.io/cluster": "demo", "ray.io/node-type": "worker", "ray.io/group": "workers"}
    owners = [owner_reference(cluster.get())]
    for index in range(260):
        api.create(plain_pod({"name": f"w-{index}", "labels": labels, "ownerReferences": owners}))

    def continues(request):
        return "continue" in request.query

    proxy.on("LIST", "pods", lambda _: refusal(410, "Expired"), times=1, where=continues)

    start_operator(credentials=proxy.credentials)

    cluster.await_condition("Ready", False, saying=[name_of(cluster.head()), "0 of 260"])
    assert list(map(continues, proxy.seen("LIST", "pods"))) == [False, True, False, True]
    assert len(proxy.seen("POST DELETE", "pods")) == 1


@pytest.mark.full
def test_a_watch_that_goes_silent_is_replaced(proxy, proxied_operator, create, node):
    cluster = create().bring_up()
    proxy.watches("pods")[0].silent = True

    node.remove(cluster.head())

    eventually(cluster.heads, timeout=100)


@pytest.mark.full
def test_a_request_that_is_never_answered_is_given_up(proxy, proxied_operator, create, history):
    proxy.on("POST", "pods", proxy.hang, times=2)

    cluster = create()

    eventually(lambda: len(cluster.pods()) == 2, timeout=45)
    assert history.peaks() == Peaks(heads=1, workers=1)


def test_the_operator_outlives_the_api_server(operator, control_plane, create, writes):
    cluster = create().bring_up()

    control_plane.restart_api_server()
    cluster.edit_group(replicas=2)

    eventually(lambda: len(cluster.workers()) == 2, timeout=45)
    cluster.bring_up()
    assert writes().count("create pods") == 3


def test_a_namespace_whose_writes_hang_holds_up_no_other(
    proxy, start_operator, control_plane, api, create
):
    stuck = control_plane.create_namespace()
    proxy.on("POST", "pods", proxy.hang, where=lambda each: each.namespace == stuck.namespace)
    start_operator(
        f"--watch-namespace={stuck.namespace},{api.namespace}", credentials=proxy.credentials
    )
    for index in range(60):
        stuck.create(ray_cluster(f"stuck-{index}"))
    eventually(lambda: proxy.seen("POST", "pods"))

    cluster = create()

    eventually(cluster.heads, timeout=5)


def test_a_namespace_that_cannot_be_listed_holds_up_no_other(
    proxy, start_operator, control_plane, api, create
):
    closed = control_plane.create_namespace().namespace
    proxy.on("", "", lambda _: refusal(403, "Forbidden"), where=lambda it: it.namespace == closed)

    start_operator(
        f"--watch-namespace={closed},{api.namespace}", credentials=proxy.credentials, wait=False
    )

    eventually(create().heads, timeout=5)


def test_only_the_named_namespaces_are_served(start_operator, control_plane, api, create):
    served, ignored = (Cluster(control_plane.create_namespace(), "demo") for _ in range(2))
    start_operator(f"--watch-namespace={api.namespace},{served.api.namespace},{api.namespace}")

    for cluster in (ignored, served):
        cluster.api.create(ray_cluster())

    assert len(create().bring_up().pods()) == len(served.bring_up().pods()) == 2
    assert ignored.pods() == []
