"""The tunnel as any WebSocket client may use it."""

import random

from tests.harness.frames import UPGRADE
from tests.harness.frames import websocket_frame as frame

INNER = b"PUT /api/x HTTP/1.1\r\nHost: 127.0.0.1:1\r\nContent-Length: %d\r\n\r\n"


def open_tunnel(stage, early=b""):
    tunnel = stage.dial()
    tunnel.sendall(stage.request("GET /default/demo/_rayway/tunnel", *UPGRADE) + early)
    assert b"s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" in stage.read_until(tunnel)
    return tunnel


def test_masks_fragments_and_pings_do_not_disturb_the_bytes(stage, background):
    stage.start()
    body = random.Random(4).randbytes(2 << 20)
    tunnel = open_tunnel(stage, early=frame(INNER % len(body)))
    head = stage.dashboard.accept()
    assert b"authorization: Bearer the-token" in stage.read_until(head)
    received = background(lambda: stage.read_exactly(head, len(body)))
    tunnel.sendall(frame(body[:7], first=0x02) + frame(b"hi", first=0x89))
    tunnel.sendall(
        frame(body[7 : 1 << 20], first=0x00, key=bytes(4)) + frame(body[1 << 20 :], first=0x80)
    )
    assert stage.read_exactly(tunnel, 4) == b"\x8a\x02hi"
    assert received.result() == body


def test_an_idle_tunnel_is_pinged(stage):
    stage.start("--ping-interval=0.1")
    tunnel = open_tunnel(stage, early=frame(INNER % 1))
    assert stage.read_exactly(tunnel, 4) == b"\x89\x00\x89\x00"


def test_a_malformed_frame_ends_the_tunnel(stage):
    stage.start()
    assert open_tunnel(stage, early=frame(b"x", first=0x83)).recv(1) == b""


def test_a_proxy_that_drops_the_upgrade_is_named(stage):
    stage.start()
    caller = stage.dial()
    caller.sendall(stage.request("GET /default/demo/_rayway/tunnel", *UPGRADE[2:]))
    reply = stage.read_until(caller)
    assert reply.startswith(b"HTTP/1.1 400 ")
    assert b"Upgrade" in reply
