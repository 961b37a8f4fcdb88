"""The gateway's routes and reviews on a real API server, with the rights that the chart gives."""

import contextlib
import http.client
import json
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from rayway.preflight import check, gateway_at

from tests.harness import (
    Cluster,
    Gateway,
    consistently,
    eventually,
    free_port,
    http2,
    name_of,
    owner_reference,
    plain_pod,
    ray_cluster,
    ray_job,
    refusal,
)
from tests.harness.chart import DOMAIN
from tests.harness.stand_in_head import StandInHead

GATEWAY = "rayway-gateway"
HEAD_PORT = free_port()
CLIENT_PORT = free_port()


class Reply(NamedTuple):
    status: int
    refusal: str | None
    body: str


@pytest.fixture
def operator(released_operator):
    return released_operator


@pytest.fixture
def gateway(release, api, proxy, tmp_path):
    """Not started. It reaches the API server through `proxy`."""
    (tmp_path / "key").write_text("k" * 32)
    account = replace(release.credentials(GATEWAY), server=proxy.credentials.server)
    local = ("--listen", "--metrics-addr", "--drain-delay", "--session-key-file")
    flags = [
        *(flag for flag in release.arguments(GATEWAY)[1:] if not flag.startswith(local)),
        f"--session-key-file={tmp_path / 'key'}",
        f"--kubeconfig={account.write_kubeconfig(tmp_path / 'gateway.kubeconfig')}",
        f"--namespace={api.namespace}",
    ]
    gateway = Gateway(tmp_path / "gateway.log", flags)
    yield gateway
    gateway.stop()
    print(gateway.output())


@pytest.fixture
def get(gateway, api):
    """Starts the gateway, and sends requests for a cluster through it."""
    gateway.start()

    def get(name, token, path="/api/version", source="127.0.0.1"):
        connection = http.client.HTTPConnection("127.0.0.1", gateway.port, 20, (source, 0))
        with contextlib.closing(connection):
            headers = {"Host": DOMAIN, "Authorization": f"Bearer {token}"}
            connection.request("GET", f"/{api.namespace}/{name}{path}", headers=headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.getheader("rayway-refusal"), reply.read().decode())

    return get


@pytest.fixture
def new_head():
    with contextlib.ExitStack() as heads:
        yield lambda: heads.enter_context(StandInHead(HEAD_PORT))


@pytest.fixture
def user(control_plane, api):
    """Makes a service account that may use the clusters in this namespace, and gives its token."""

    def user(name, bound=True):
        api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
        if bound:
            control_plane.kubectl(
                *("-n", api.namespace, "create", "rolebinding", name),
                f"--clusterrole={GATEWAY}-user",
                f"--serviceaccount={api.namespace}:{name}",
            )
        return control_plane.service_account(api.namespace, name).token

    return user


def secret(name, token):
    metadata = {"name": name}
    data = {"auth_token": token}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}


@pytest.fixture
def guarded(api, create):
    """Creates a cluster whose Ray token is "NAME-token"."""

    def guarded(name, **spec):
        api.create(secret(f"{name}-secret", f"{name}-token\n"))
        manifest = ray_cluster(name, 0, authOptions={"secretName": f"{name}-secret"}, **spec)
        manifest["spec"]["headGroupSpec"]["rayStartParams"] = {"dashboard-port": str(HEAD_PORT)}
        return create(manifest)

    return guarded


@pytest.fixture
def serving(operator, guarded, node, new_head, get):
    def serving(name):
        cluster, head = guarded(name), new_head()
        head.run_as(node, cluster.head())
        eventually(lambda: get(name, f"{name}-token").body == head.ip)
        return cluster, head

    return serving


def info(get, name, token):
    reply = get(name, token, "/_rayway/info")
    assert reply.status == 200, reply
    return json.loads(reply.body)


def test_a_moved_head_is_followed_without_a_read_and_other_routes_stay(
    api, node, proxy, get, serving, new_head
):
    (moving, _), (_, steady) = serving("moving"), serving("steady")
    old = moving.head()
    api.delete("pods", name_of(old))
    pod = moving.await_new_head(old)
    node.waiting(pod, "ImagePullBackOff", "no such image")
    eventually(lambda: "no such image" in info(get, "moving", "moving-token")["detail"])

    proxy.on("GET", "secrets", proxy.hang)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(get, "moving", "moving-token")
        successor = new_head()
        consistently(lambda: get("steady", "steady-token").body == steady.ip, 0.2)
        assert not held.done()
        successor.run_as(node, pod)
        while not held.done():
            assert get("steady", "steady-token").body == steady.ip
    assert held.result().body == successor.ip
    assert get("moving", "steady-token").status == 401


def test_only_those_with_access_can_tell_clusters_apart(proxy, get, serving, guarded, user):
    serving("running")
    guarded("paused", suspend=True)
    eventually(lambda: get("paused", "paused-token").refusal == "suspended")
    member, outsider = user("member"), user("outsider", bound=False)

    reads = len(proxy.seen("GET", "secrets"))
    names = ("running", "paused", "absent")
    [reply] = {get(name, token) for name in names for token in ("", "made-up", outsider)}
    assert (reply.status, reply.refusal) == (401, "no_access")
    assert [get(name, member).refusal for name in names] == [None, "suspended", "absent"]
    assert len(proxy.seen("GET", "secrets")) == reads


def test_a_kubernetes_token_is_reviewed_once_and_reaches_no_head_or_log(
    gateway, proxy, get, serving, user
):
    _, head = serving("demo")
    token = user("member")
    with ThreadPoolExecutor(8) as pool:
        assert {reply.body for reply in pool.map(lambda _: get("demo", token), range(24))} == {
            head.ip
        }
    assert (
        len([each for each in proxy.seen("POST", "tokenreviews") if token.encode() in each.body])
        == 1
    )
    assert head.requests[-1]["authorization"] == "Bearer demo-token"
    gateway.stop()
    assert token not in f"{head.requests} {gateway.output()} {gateway.access_log()}"
    assert "demo-token" not in f"{gateway.output()} {gateway.access_log()}"


def test_access_can_be_given_by_group_for_one_cluster(control_plane, api, get, serving):
    serving("ours"), serving("theirs")
    rule = {"apiGroups": ["ray.io"], "resources": ["rayclusters"], "verbs": ["ray:write"]}
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role"}
    api.create({**role, "metadata": {"name": "r"}, "rules": [{**rule, "resourceNames": ["ours"]}]})
    control_plane.kubectl(
        "-n", api.namespace, "create", "rolebinding", "r", "--role=r", "--group=unprivileged"
    )
    token = control_plane.token_user("nobody").token
    assert [get(name, token).status for name in ("ours", "theirs")] == [200, 401]


@pytest.mark.full
def test_revoking_access_and_changing_a_token_take_effect_within_a_minute(api, get, serving, user):
    serving("demo")
    leaving, staying = user("leaving"), user("staying")
    assert get("demo", leaving).status == get("demo", staying).status == 200
    api.delete("rolebindings", "leaving")
    api.patch("secrets", "demo-secret", {"stringData": {"auth_token": "new-token"}})

    def statuses():
        return [get("demo", token).status for token in (leaving, "demo-token", "new-token")]

    eventually(lambda: statuses() == [401, 401, 200], timeout=65)
    assert get("demo", staying).status == 200


def test_made_up_tokens_are_rationed_and_lock_nobody_out(proxy, get, serving, user):
    _, head = serving("demo")
    known, newcomer = user("known"), user("newcomer")
    assert get("absent", known).refusal == "absent"

    started = time.monotonic()
    with ThreadPoolExecutor(100) as pool:
        flood = [pool.submit(get, "demo", f"made-up-{number}") for number in range(400)]
        eventually(lambda: any(each.done() and each.result().status != 401 for each in flood))
        assert get("demo", known).body == head.ip
        assert get("demo", newcomer, source="127.0.1.1").body == head.ip
    assert {each.result().refusal for each in flood} == {"no_access", "unavailable"}
    reviews = [each for each in proxy.seen("POST", "tokenreviews") if b"made-up" in each.body]
    assert len(reviews) <= 51 + 50 * (time.monotonic() - started)


def test_an_outage_keeps_routes_and_recent_reviews(api, gateway, proxy, get, serving, user):
    _, head = serving("demo")
    recent, unseen = user("recent"), user("unseen")
    assert get("demo", recent).status == 200

    proxy.on("", "", lambda _: refusal(500, "InternalError"))
    for watch in proxy.watches("pods") + proxy.watches("rayclusters"):
        watch.fail(410, "Expired")
    assert get("demo", unseen).refusal == "unavailable"
    consistently(lambda: get("demo", recent).body == get("demo", "demo-token").body == head.ip, 0.5)
    assert gateway.healthy()

    api.delete("rayclusters", "demo")
    proxy.heal()
    eventually(lambda: get("demo", unseen).refusal == "absent")


def test_it_is_not_ready_until_it_has_the_tokens(gateway, proxy, operator, guarded):
    guarded("demo").head()
    asked = []
    proxy.on("GET", "secrets", lambda each: asked.append(gateway.healthy()) or proxy.forward(each))
    gateway.start()
    assert asked[0] is False
    assert not proxy.seen("LIST WATCH", "secrets")


def test_the_grant_covers_what_the_head_uses_and_no_more(release, api, operator, guarded, create):
    def readable():
        names = ("demo-secret", "next", "tls", "unrelated", "")
        verbs = {name: release.verbs(api.namespace, "", "secrets", name, GATEWAY) for name in names}
        assert set().union(*verbs.values()) <= {"get"}
        return {name for name in names if verbs[name]}

    create(name="open").head()
    cluster = guarded("demo")
    head = cluster.head()
    eventually(lambda: readable() == {"demo-secret"})
    cluster.edit(authOptions={"secretName": "next"})
    eventually(lambda: readable() == {"demo-secret", "next"})
    api.delete("pods", name_of(head))
    eventually(lambda: readable() == {"next"})

    operator.stop()
    cluster.edit(authOptions={"mode": "disabled", "secretName": None}, suspend=True)
    operator.start()
    eventually(lambda: readable() == set())
    [role] = api.list("roles")
    assert role["metadata"]["ownerReferences"][0]["uid"] == cluster.get()["metadata"]["uid"]


def test_urls_are_published_once_and_withdrawn(api, start_operator, guarded, settle, writes):
    flags = ("--gateway-url=http://gw.example:8080/", f"--gateway-domain={DOMAIN}")
    operator = start_operator(*flags, "--gateway-service-account=system/gateway")
    cluster = guarded("demo").bring_up()
    before = settle()
    assert cluster.get()["metadata"]["annotations"] == {
        "rayway.dev/url": f"http://gw.example:8080/{api.namespace}/demo",
        "rayway.dev/dashboard-url": f"http://demo--{api.namespace}--cluster.{DOMAIN}:8080",
    }
    epoch = cluster.status()["lastUpdateTime"]
    operator.stop()
    operator.start()
    assert settle() == before

    operator.stop()
    start_operator()
    eventually(lambda: not cluster.get()["metadata"].get("annotations"))
    assert writes()[len(before) :] == ["patch rayclusters"]
    assert cluster.status()["lastUpdateTime"] == epoch


@pytest.mark.parametrize(
    "flag",
    [
        "--gateway-url=gw.example",
        "--gateway-url=https://gw.example/path",
        "--gateway-domain=*.example",
        "--gateway-service-account=gateway",
    ],
)
def test_the_operator_refuses_a_bad_gateway_flag(start_operator, flag):
    operator = start_operator(flag, wait=False)
    assert operator.wait() == 2
    assert flag.partition("=")[0] in operator.output()


def test_beside_another_operator_it_names_the_grant_that_it_lacks(
    control_plane, api, node, get, guarded, new_head, user
):
    cluster, token = guarded("demo"), user("member")

    def head_pod(name, **owner):
        metadata = {
            "name": name,
            "labels": {"ray.io/cluster": "demo", "ray.io/node-type": "head"},
            "ownerReferences": [owner_reference(cluster.get()) | owner],
        }
        pod = plain_pod(metadata)
        source = {"secretKeyRef": {"name": "demo-secret", "key": "auth_token"}}
        pod["spec"]["containers"][0]["env"] = [{"name": "RAY_AUTH_TOKEN", "valueFrom": source}]
        head = new_head()
        head.run_as(node, api.create(pod))
        return head

    impostor, head = head_pod("a-impostor", uid="another"), head_pod("head")
    reply = get("demo", token)
    assert reply.refusal == "unusable"
    commands = reply.body[reply.body.index("kubectl") :].strip().rstrip(".")
    for command in commands.split(" && "):
        control_plane.kubectl(*shlex.split(command)[1:])
    eventually(lambda: get("demo", "demo-token").body == head.ip)
    assert impostor.requests == []


def report(api, job, phase, cluster=None, **fields):
    """Writes a job's status, as KubeRay would."""
    status = {"jobDeploymentStatus": phase, "rayClusterName": cluster, **fields}
    api.patch("rayjobs/status", name_of(job), {"status": status})


@pytest.fixture
def unmanaged(api, node, new_head):
    """Makes a cluster and its head as another operator would. Its Ray token is "NAME-token"."""

    def unmanaged(name, job=None):
        manifest = ray_cluster(name, 0)
        manifest["spec"]["headGroupSpec"]["rayStartParams"] = {
            "dashboard-port": str(HEAD_PORT),
            "ray-client-server-port": str(CLIENT_PORT),
            "port": str(free_port()),
        }
        manifest["metadata"]["ownerReferences"] = [owner_reference(job)] if job else []
        labels = {"ray.io/cluster": name, "ray.io/node-type": "head"}
        owners = [owner_reference(api.create(manifest))]
        pod = plain_pod({"name": name, "labels": labels, "ownerReferences": owners})
        pod["spec"]["containers"][0]["env"] = [{"name": "RAY_AUTH_TOKEN", "value": f"{name}-token"}]
        head = new_head()
        head.run_as(node, api.create(pod))
        return head

    return unmanaged


@pytest.fixture
def job_user(control_plane, api, user):
    """The token of a user who may use the job "train" and nothing else."""
    rule = {"apiGroups": ["ray.io"], "resources": ["rayjobs"], "verbs": ["ray:write"]}
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role"}
    api.create({**role, "metadata": {"name": "j"}, "rules": [{**rule, "resourceNames": ["train"]}]})
    account = f"--serviceaccount={api.namespace}:trainer"
    control_plane.kubectl("-n", api.namespace, "create", "rolebinding", "j", "--role=j", account)
    return user("trainer", bound=False)


@pytest.fixture
def tunnel(api, gateway, run_rayway):
    """Opens one connection to the job "train" through `rayway connect`."""
    with contextlib.ExitStack() as stack:

        def tunnel(token):
            url = f"http://{gateway.address}/{api.namespace}/job/train"
            command = run_rayway("connect", url, "--listen=0", "-o", "json", RAYWAY_TOKEN=token)
            greeting = json.loads(command.output())
            assert greeting["name"] == "train"
            connection = http.client.HTTPConnection(greeting["address"], timeout=20)
            return stack.enter_context(contextlib.closing(connection))

        yield tunnel


def through(connection):
    connection.request("GET", "/api/version")
    return connection.getresponse().read().decode()


def sign_in(gateway, url, token):
    """Follows the redirects as a browser does, and gives a function that loads the page again."""
    headers = {"Sec-Fetch-Mode": "navigate"}

    def load(url, form=None):
        _, host, path, query, _ = urlsplit(url)
        with contextlib.closing(http.client.HTTPConnection(gateway.address, timeout=20)) as link:
            link.request(
                "POST" if form else "GET", f"{path}?{query}", form, {"Host": host, **headers}
            )
            reply = link.getresponse()
            if cookie := reply.getheader("set-cookie"):
                headers["Cookie"] = cookie.partition(";")[0]
            return reply.getheader("location") or reply.read().decode()

    assert load(load(load(url), f"token={token}")) == f"{url}?"
    return lambda: load(url)


def test_a_jobs_url_tunnel_and_session_outlast_a_retry(
    api, gateway, get, unmanaged, job_user, tunnel
):
    job = api.create(ray_job("train"))
    report(api, job, "Running", "first")
    first = unmanaged("first", job)
    eventually(lambda: get("job/train", "first-token").body == first.ip)
    lasting, outdated = tunnel(job_user), tunnel("first-token")
    browse = sign_in(gateway, f"http://train--{api.namespace}--job.{DOMAIN}/", job_user)
    assert through(lasting) == through(outdated) == browse() == first.ip

    report(api, job, "Retrying", "first", failed=1)
    eventually(lambda: "attempt 1 failed" in info(get, "job/train", job_user)["detail"])
    with ThreadPoolExecutor() as pool:
        held = pool.submit(through, lasting)
        second = unmanaged("second", job)
        eventually(lambda: get("second", "second-token").body == second.ip)
        assert not held.done()
        report(api, job, "Initializing", "second")
    assert held.result() == browse() == second.ip
    assert second.requests[-1]["authorization"] == "Bearer second-token"
    assert info(get, "job/train", job_user)["cluster"] == "second"
    with pytest.raises(ConnectionError):
        through(outdated)

    report(api, job, "Complete", "second", jobStatus="SUCCEEDED")
    consistently(lambda: through(lasting) == second.ip, 0.1)
    api.delete("rayclusters", "second")
    eventually(lambda: get("job/train", job_user).refusal == "finished")
    assert "Complete (SUCCEEDED)" in through(lasting)
    assert get("job/train", "second-token") == get("job/absent", "")
    api.delete("rayjobs", "train")
    eventually(lambda: get("job/train", job_user).refusal == "absent")
    eventually(lambda: any(line.get("kind") == "job" for line in gateway.access_log()))


def test_a_right_on_a_job_opens_no_other_object(api, gateway, get, unmanaged, job_user):
    namesake = unmanaged("train")
    job, other = api.create(ray_job("train")), api.create(ray_job("other"))
    unmanaged("theirs", other)
    report(api, other, "Running", "theirs")
    eventually(lambda: get("job/other", "theirs-token").status == 200)
    report(api, job, "Initializing", "train", message="a forged status")
    eventually(lambda: info(get, "job/train", job_user)["detail"] == "a forged status")
    assert get("job/train", "train-token").status == 401

    api.patch("rayjobs", "train", {"spec": {"clusterSelector": {"ray.io/cluster": "train"}}})
    assert get("job/train", job_user).body == namesake.ip
    for name in ("train", "serve/train", "theirs", "job/other"):
        assert get(name, job_user).status == 401

    # A Ray Client session on a shared cluster ends with the job.
    call = {
        ":authority": f"train--{api.namespace}--job.{DOMAIN}",
        "content-type": "application/grpc",
        "authorization": f"Bearer {job_user}",
        "client_id": "c",
    }
    with http2.ScriptedHead(namesake.ip, CLIENT_PORT) as ray, http2.connect(gateway.port) as peer:
        session = peer.open("/ray.rpc.RayletDataStreamer/Datapath", call)
        assert ray.next_call().headers["authorization"] == "Bearer train-token"
        api.delete("rayjobs", "train")
        assert session.wait().status[0] == 14


def test_the_operators_job_is_served_at_its_urls_until_it_is_suspended(
    api, node, operator, gateway, get, new_head, job_user, monkeypatch
):
    spec = ray_cluster(workers=0, authOptions={"mode": "token"})["spec"]
    spec["headGroupSpec"]["rayStartParams"] = {
        "dashboard-port": str(HEAD_PORT),
        "port": str(free_port()),
    }
    options = {"submissionMode": "InteractiveMode", "shutdownAfterJobFinishes": True}
    api.create(ray_job("train", rayClusterSpec=spec, entrypoint="", **options))
    name = eventually(lambda: api.get("rayjobs", "train").get("status", {}).get("rayClusterName"))
    head = new_head()
    head.run_as(node, Cluster(api, name).head())
    assert get("job/train", job_user).body == head.ip

    urls = api.get("rayjobs", "train")["metadata"]["annotations"]
    path = urls["rayway.dev/url"].removeprefix(f"https://{DOMAIN}")
    monkeypatch.setenv("RAYWAY_TOKEN", head.requests[0]["authorization"].removeprefix("Bearer "))
    described = check(gateway_at(f"rayway://{gateway.address}{path}?tls=off"))
    assert (described.cluster, described.serving) == (f"{api.namespace}/train", True)
    host = urls["rayway.dev/dashboard-url"].removeprefix("https://")
    assert described.dashboard_url == f"http://{host}:{gateway.port}"

    api.patch("rayjobs", "train", {"spec": {"suspend": True}})
    eventually(lambda: f"Job {api.namespace}/train is suspended" in get("job/train", job_user).body)


@pytest.mark.parametrize("failure", [(404, "NotFound"), (403, "Forbidden")], ids=str)
def test_clusters_are_served_without_the_list_of_jobs(
    request, api, proxy, unmanaged, job_user, failure
):
    job = api.create(ray_job("train"))
    report(api, job, "Running", "demo")
    head = unmanaged("demo", job)
    proxy.on("", "rayjobs", lambda _: refusal(*failure))
    get = request.getfixturevalue("get")
    assert get("demo", "demo-token").body == head.ip
    assert "list and watch rayjobs" in get("job/train", job_user).body
    proxy.heal()
    eventually(lambda: get("job/train", job_user).body == head.ip)
