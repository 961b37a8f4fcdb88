"""HTTP/2 and WebSocket frames as bytes, with nothing to keep a test from making a wrong one."""

from collections.abc import Iterable

DATA, HEADERS, PRIORITY, RST_STREAM, SETTINGS, PUSH, PING, GOAWAY, WINDOW, CONTINUATION = range(10)
END_STREAM, END_HEADERS = 1, 4
UPGRADE = (
    "Connection: Upgrade",
    "Upgrade: websocket",
    "Sec-WebSocket-Version: 13",
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==",
)


def frame(kind: int, flags: int = 0, stream: int = 0, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS)


def block(fields: Iterable[tuple[str, str]], indexed: bool = False) -> bytes:
    """HPACK literals. After an `indexed` one, the byte 0xBE repeats it."""

    def text(value: str) -> bytes:
        size, rest = [min(len(value), 127)], len(value) - 127
        while rest >= 0:
            size.append(rest % 128 + (128 if rest >= 128 else 0))
            rest = rest // 128 or -1
        return bytes(size) + value.encode("latin-1")

    return b"".join(bytes([64 * indexed]) + text(name) + text(value) for name, value in fields)


def request(path: str, method: str = "GET", *fields: tuple[str, str]) -> bytes:
    start = [(":method", method), (":scheme", "http"), (":authority", "localhost"), (":path", path)]
    return block([*start, *fields])


def headers(stream: int, fields: bytes, end: bool = True) -> bytes:
    return frame(HEADERS, END_HEADERS | END_STREAM * end, stream, fields)


def reset(stream: int) -> bytes:
    return frame(RST_STREAM, 0, stream, (8).to_bytes(4))


def websocket_frame(payload: bytes, first: int = 0x82, key: bytes = b"\x01\x02\x03\x04") -> bytes:
    """As a client sends it. `first` holds the opcode."""
    size = len(payload)
    length = bytes([0x80 | size]) if size < 126 else b"\xff" + size.to_bytes(8)
    mask = (key * (size // 4 + 1))[:size]
    masked = (int.from_bytes(payload) ^ int.from_bytes(mask)).to_bytes(size)
    return bytes([first]) + length + key + masked
