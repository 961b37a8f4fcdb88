# A pod's first init container. Ray's nodes dial each other by address, so Ray may start only once
# the certificate at the path given names this pod's.
import binascii
import os
import signal
import socket
import sys
import time


def names(path: str, address: str) -> bool:
    packed = socket.inet_pton(socket.AF_INET6 if ":" in address else socket.AF_INET, address)
    try:
        with open(path) as file:
            certificate = binascii.a2b_base64(file.read().split("-----")[2])
    except (OSError, IndexError, ValueError):
        return False
    # RFC 5280, 4.2.1.6: in DER an iPAddress has the tag 0x87 and then its length.
    return bytes([0x87, len(packed)]) + packed in certificate


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    address = os.environ["POD_IP"]
    print("Waiting for cert-manager to add", address, "to the certificate.", flush=True)
    while not names(sys.argv[1], address):
        time.sleep(0.1)
    print("The certificate names this pod.")


main()
