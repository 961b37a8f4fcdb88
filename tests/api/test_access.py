"""The token Secret, and what Ray's autoscaler may do."""

import base64

import pytest

from tests.harness import ApiError, Client, eventually, name_of, owner_reference, ray_cluster

TOKEN_AUTH = {"mode": "token"}


def token_of(secret):
    return base64.b64decode(secret["data"]["auth_token"]).decode()


def is_forbidden(request):
    try:
        request()
    except ApiError as error:
        return error.status == 403
    return False


def head_client(control_plane, cluster):
    namespace, account = cluster.api.namespace, cluster.head()["spec"]["serviceAccountName"]
    client = Client(control_plane.service_account(namespace, account), namespace)
    eventually(lambda: not is_forbidden(lambda: client.get("rayclusters", cluster.name)))
    return client


def test_each_cluster_has_a_lasting_token_that_shows_nowhere_else(start_operator, create, api):
    operator = start_operator("--log-level=debug")
    cluster, other = (create(name=name, authOptions=TOKEN_AUTH) for name in ("demo", "other"))
    secret = cluster.bring_up().child("secrets")
    token = token_of(secret)
    assert len(base64.b64decode(token, validate=True)) == 32
    assert token != token_of(other.child("secrets"))
    assert secret["metadata"]["ownerReferences"][0]["uid"] == cluster.get()["metadata"]["uid"]

    operator.stop()
    operator.start()
    cluster.edit_group(replicas=2)
    cluster.bring_up()

    assert cluster.child("secrets") == secret
    public = str([operator.output(), api.list("events"), cluster.get(), cluster.pods()])
    assert token not in public
    assert secret["data"]["auth_token"] not in public


@pytest.mark.parametrize("name", ["demo", "mine"])
def test_a_users_secret_is_used_as_it_is(operator, create, api, name):
    secret = {"apiVersion": "v1", "kind": "Secret", "stringData": {"auth_token": "known"}}
    secret = api.create(secret | {"metadata": {"name": name}})
    options = TOKEN_AUTH | ({"secretName": name} if name != "demo" else {})

    cluster = create(authOptions=options).bring_up()

    assert api.list("secrets") == [secret]
    for pod in cluster.pods():
        env = {each["name"]: each for each in pod["spec"]["containers"][0]["env"]}
        assert env["RAY_AUTH_TOKEN"]["valueFrom"]["secretKeyRef"]["name"] == name


@pytest.mark.full
def test_a_lost_secret_is_made_again_when_a_pod_lacks_it(operator, create, api, node):
    cluster = create(authOptions=TOKEN_AUTH).bring_up()

    api.delete("secrets", "demo")
    node.waiting(cluster.head(), "CreateContainerConfigError", 'secret "demo" not found')

    assert token_of(cluster.child("secrets"))


def test_the_autoscaler_can_scale_its_own_cluster_and_no_other(operator, create, control_plane):
    other = create(name="other")
    cluster = create(enableInTreeAutoscaling=True)
    ray = head_client(control_plane, cluster)
    scale = [{"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": 2}]

    assert ray.get("pods", name_of(cluster.head()))
    assert ray.list("pods", "ray.io/cluster=demo")
    ray.patch("rayclusters", "demo", scale)
    cluster.await_workers(2)

    foreign = name_of(other.head())
    assert is_forbidden(lambda: ray.patch("rayclusters", "other", scale))
    assert is_forbidden(lambda: ray.patch("rayclusters/status", "demo", {}))
    assert is_forbidden(lambda: ray.patch("pods", foreign, {"metadata": {"labels": {"a": "b"}}}))
    assert is_forbidden(lambda: ray.delete("pods", foreign))
    assert is_forbidden(lambda: ray.list("secrets"))


def test_the_role_is_bound_to_the_account_that_the_user_names(operator, create, api, control_plane):
    manifest = ray_cluster(enableInTreeAutoscaling=True)
    manifest["spec"]["headGroupSpec"]["template"]["spec"]["serviceAccountName"] = "mine"
    cluster = create(manifest)
    cluster.await_condition("Ready", False, saying=['"mine" not found'])

    api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "mine"}})

    assert head_client(control_plane, cluster).list("pods")
    assert api.find("serviceaccounts", "demo") is None


def test_kuberays_wide_role_is_narrowed(start_operator, create, api, control_plane):
    create(name="other")
    cluster = create(enableInTreeAutoscaling=True)
    api.create(
        {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "Role",
            "metadata": {"name": "demo", "ownerReferences": [owner_reference(cluster.get())]},
            "rules": [
                {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list", "patch"]},
                {"apiGroups": ["ray.io"], "resources": ["rayclusters"], "verbs": ["get", "patch"]},
            ],
        }
    )

    start_operator()

    ray = head_client(control_plane, cluster)
    eventually(lambda: is_forbidden(lambda: ray.patch("rayclusters", "other", {})))
