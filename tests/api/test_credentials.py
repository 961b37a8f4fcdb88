"""The ways in which the operator proves who it is, and checks the server."""

import json
from dataclasses import replace

import pytest

from tests.harness import eventually, refusal


@pytest.fixture
def token(control_plane):
    return control_plane.token_user("operator").token


@pytest.fixture
def anonymous(proxy):
    return replace(proxy.credentials, token=None)


def revoke(proxy, token):
    proxy.on("", "", lambda _: refusal(401, "Unauthorized"), where=lambda it: it.token == token)


def plugin(script):
    command = {"command": "sh", "args": ["-c", script], "interactiveMode": "Never"}
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", **command}}


def issue(file, **status):
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(credential | {"status": status}))
    draft.replace(file)


def test_a_client_certificate(start_operator, control_plane, create, writes):
    start_operator(credentials=control_plane.certificate_user("certified"))

    create().bring_up()

    assert "create pods" in writes("certified")


def test_a_token_file_is_read_again_when_its_token_is_refused(
    start_operator, control_plane, proxy, anonymous, token, create, writes, tmp_path
):
    file, first = tmp_path / "token", control_plane.token_user("admin").token
    file.write_text(first + "\n")
    operator = start_operator(
        "--log-level=debug", credentials=anonymous, user={"tokenFile": str(file)}
    )

    file.write_text(token + "\n")
    revoke(proxy, first)

    assert not create().bring_up().events("FailedToCreateService")
    assert "create pods" in writes()
    assert first not in operator.output()
    assert token not in operator.output()


@pytest.mark.parametrize("end", ["expired", "revoked"])
def test_a_plugin_runs_again_only_when_its_token_has_ended(
    start_operator, control_plane, proxy, anonymous, token, create, writes, tmp_path, end
):
    file, runs = tmp_path / "credential", tmp_path / "runs"
    first = control_plane.token_user("admin").token
    year = 2000 if end == "expired" else 2200
    issue(file, token=first, expirationTimestamp=f"{year}-01-01T00:00:00Z")
    start_operator(credentials=anonymous, user=plugin(f"echo run >>{runs}; cat {file}"))

    issue(file, token=token)
    if end == "revoked":
        revoke(proxy, first)

    cluster = create().bring_up()
    assert "create pods" in writes()
    so_far = runs.read_text()
    cluster.edit_group(replicas=2)
    cluster.bring_up()
    assert runs.read_text() == so_far


def test_a_plugin_may_issue_a_certificate(start_operator, control_plane, create, writes, tmp_path):
    user, file = control_plane.certificate_user("plugged"), tmp_path / "credential"
    issue(
        file, clientCertificateData=user.certificate.read_text(), clientKeyData=user.key.read_text()
    )
    start_operator(credentials=replace(user, certificate=None), user=plugin(f"cat {file}"))

    create().bring_up()

    assert "create pods" in writes("plugged")


def test_a_failing_plugin_is_quoted_and_tried_again(start_operator, anonymous, token, tmp_path):
    file = tmp_path / "credential"
    script = f"cat {file} 2>/dev/null || {{ echo please log in >&2; exit 3; }}"

    operator = start_operator(credentials=anonymous, user=plugin(script), wait=False)

    eventually(lambda: "please log in" in operator.output())
    errors = [line.get("error", "") for line in operator.logs()]
    assert any("credential plugin sh" in error and "please log in" in error for error in errors)
    assert not operator.healthy()
    issue(file, token=token)
    eventually(operator.healthy)


def test_the_files_of_kubeconfig_are_merged(start_operator, control_plane, token, create, tmp_path):
    (tmp_path / "second").mkdir()
    (tmp_path / "second/ca.crt").write_bytes(control_plane.ca.read_bytes())
    (tmp_path / "first").write_text(
        f"current-context: here\nusers:\n- name: me\n  user: {{token: '{token}'}}\n"
    )
    cluster = {"server": control_plane.url, "certificate-authority": "ca.crt"}
    second = {
        "current-context": "overridden",
        "users": [{"name": "me", "user": {"token": "overridden"}}],
        "clusters": [{"name": "plane", "cluster": cluster}],
        "contexts": [{"name": "here", "context": {"cluster": "plane", "user": "me"}}],
    }
    (tmp_path / "second/config").write_text(json.dumps(second))

    start_operator(env={"KUBECONFIG": f"{tmp_path}/first:{tmp_path}/no:{tmp_path}/second/config"})

    assert create().head()


def test_a_server_that_the_authority_did_not_sign_gets_no_token(
    start_operator, control_plane, proxy
):
    stranger = control_plane.certificate_user("stranger").certificate

    operator = start_operator(credentials=replace(proxy.credentials, ca=stranger), wait=False)

    eventually(lambda: "certificate" in operator.output())
    assert proxy.requests == []
