"""What the gateway says for a cluster, in the only forms that Ray Client shows."""

import json

import pytest

from tests.harness.http2 import Peer, ScriptedHead, grpc_frame, grpc_messages

DATAPATH = "RayletDataStreamer/Datapath"
LOGSTREAM = "RayletLogStreamer/Logstream"
INFO = "RayletDriver/ClusterInfo"
INIT = grpc_frame(b"\x08\x07\x32\x02\x0a\x00")
CLEAN_UP = grpc_frame(b"\x08\x08\x42\x00")
PING, DASHBOARD_URL = grpc_frame(b"\x08\x06"), grpc_frame(b"\x08\x07")


def field(number, data):
    assert len(data) < 128
    return bytes([number << 3 | 2, len(data)]) + data


def gcs_call(gcs, name):
    """The next call of that name, on a connection of its own; others are cut off."""
    while True:
        peer = Peer(gcs.accept(), client=False)
        peer.until(lambda peer=peer: peer.requests)
        if peer.requests[0].headers[":path"].endswith(name):
            return peer.requests[0]
        peer.socket.close()


def tell_versions(gcs):
    asked = gcs_call(gcs, "/InternalKVGet").wait()
    asked.respond()
    versions = {"ray_version": "2.61.0", "python_version": "3.11.2"}
    asked.send(grpc_frame(field(2, json.dumps(versions).encode()))).finish()


@pytest.fixture
def gcs(stage):
    stage.start()
    with ScriptedHead(port=stage.gcs_port) as head:
        yield head


def test_the_ping_is_answered_for_anyone(stage):
    stage.start()
    ping = stage.call(stage.connect(), INFO, authorization="").send(PING, end=True).wait()
    assert (bytes(ping.body), ping.status) == (grpc_frame(b"\x12\x02{}"), (0, ""))
    assert not stage.client_port.was_dialled()


@pytest.mark.parametrize(
    ("headers", "says"),
    [({"authorization": "Bearer wrong"}, b"token"), ({"client_id": ""}, b"client_id")],
)
def test_a_refusal_is_the_reply_to_init(stage, headers, says):
    stage.start()
    peer = stage.connect()
    datapath = stage.call(peer, DATAPATH, **headers)
    for byte in INIT:
        datapath.send(bytes([byte]))
    [reply] = grpc_messages(datapath.wait(lambda stream: stream.body).body)
    assert reply.startswith(b"\x08\x07\x32")
    assert says in reply
    assert not datapath.over
    assert datapath.send(CLEAN_UP).wait().status == (0, "")
    assert stage.call(peer, **headers).wait().status[0] == 9
    assert stage.call(peer, "RayletLogStreamer/Logstream", **headers).wait().status == (0, "")


def test_cleartext_is_refused_where_tls_is_required(stage):
    stage.start(tls=True)
    stage.tls = None
    [reply] = grpc_messages(stage.call(stage.connect(), DATAPATH).send(INIT, end=True).wait().body)
    assert b"TLS" in reply
    assert not stage.client_port.was_dialled()


def test_a_closed_port_is_told_to_a_new_session_and_retried_by_an_old_one(stage):
    stage.start()
    stage.client_port.__exit__()
    peer = stage.connect()
    new, old = (
        stage.call(peer, DATAPATH).send(INIT, end=True),
        stage.call(peer, DATAPATH, reconnecting="True"),
    )
    assert b"Connection refused" in new.wait().body
    assert old.wait().status[0] == 14


def test_a_successful_init_and_what_follows_pass_unchanged(stage):
    stage.start()
    datapath = stage.call(stage.connect(), DATAPATH).send(INIT)
    served = stage.client_port.next_call().wait(lambda stream: stream.body == INIT)
    replies = grpc_frame(b"\x08\x07" + field(6, b"\x08\x01")) + grpc_frame(bytes(50_000))
    served.respond()
    served.send(replies[:3]).send(replies[3:]).finish()
    assert (datapath.wait().body, datapath.status) == (replies, (0, ""))


def test_a_failed_init_gains_the_versions_and_ends_at_the_clean_up(stage, gcs):
    datapath = stage.call(stage.connect(), DATAPATH).send(INIT)
    served = stage.client_port.next_call()
    served.respond()
    served.send(grpc_frame(b"\x08\x07" + field(6, field(2, b"no attribute 'x'"))))
    tell_versions(gcs)
    [reply] = grpc_messages(datapath.wait(lambda stream: stream.body).body)
    assert b"no attribute 'x'" in reply
    assert b"==2.61.0" in reply
    assert b"Python 3.11" in reply
    assert served.wait().reset == 8
    assert not datapath.over
    assert datapath.send(CLEAN_UP).wait().status == (0, "")


def test_a_closing_client_does_not_wait_for_a_logstream_that_ray_never_answers(stage):
    stage.start()
    logs = stage.call(stage.connect(), LOGSTREAM).send(grpc_frame(b"\x08\x01"), end=True)
    served = stage.client_port.next_call()
    assert logs.wait().status == (0, "")
    assert served.wait(lambda stream: stream.reset is not None).reset == 8


def test_the_heads_own_address_is_replaced_in_the_dashboard_url(stage):
    stage.start("--domain=ray.test")
    asked = stage.call(stage.connect(), INFO, **{":authority": "ray.test"}).send(
        DASHBOARD_URL, end=True
    )
    served = stage.client_port.next_call().wait()
    served.respond()
    served.send(grpc_frame(b"\x08\x07" + field(2, b'{"dashboard_url": "10.1.2.3:8265"}'))).finish()
    [reply] = grpc_messages(asked.wait().body)
    assert json.loads(reply[reply.index(b"{") :]) == {"dashboard_url": "ray.test/default/demo"}


def test_a_gcs_message_that_would_end_the_head_does_not_reach_it(stage, gcs):
    sync = stage.call(stage.connect(), "syncer.RaySyncer/StartSync", node_id="ab" * 28)
    tell_versions(gcs)
    batch = grpc_frame(field(1, b"\x08\x01" + field(4, b"n" * 28)))
    sync.send(batch)
    served = gcs_call(gcs, "/StartSync").wait(lambda stream: stream.body == batch)
    sync.send(grpc_frame(b"\x08\x01"))
    assert sync.wait().status[0] == 3
    assert served.wait().body == batch


def test_a_head_that_refuses_tokens_is_sent_none(stage, gcs):
    gcs_call(gcs, "/GetClusterId").respond({"grpc-status": "16"}, end=True)
    second = gcs_call(gcs, "/GetClusterId").wait()
    assert "authorization" not in second.headers
    second.respond()
    second.send(grpc_frame(field(2, b"c" * 28))).finish()
    stage.read_until(second.peer.socket, b"")
    peer = stage.connect()
    stage.call(peer)
    assert "authorization" not in stage.client_port.next_call().headers
    assert stage.call(peer, authorization="").wait().status[0] == 9


def test_a_gcs_message_too_large_to_check_is_refused_by_the_length_that_it_declares(stage, gcs):
    sync = stage.call(stage.connect(), "syncer.RaySyncer/StartSync", node_id="ab" * 28)
    tell_versions(gcs)
    assert sync.send(b"\0" + ((16 << 20) + 1).to_bytes(4)).wait(timeout=5).status[0] == 3
