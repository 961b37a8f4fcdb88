"""The program of the init container wait-for-tls-ip-san."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "src" / "ray" / "scripts" / "wait_for_certificate.py"


def issue(path, address):
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=node"]
    command += ["-addext", f"subjectAltName=DNS:localhost,IP:{address}"]
    command += ["-keyout", path.with_suffix(".key"), "-out", path]
    subprocess.run(command, capture_output=True, check=True)


@pytest.mark.parametrize(("own", "other"), [("10.0.0.1", "10.0.0.11"), ("fd00::a", "fd00::a:0")])
def test_it_waits_until_the_certificate_names_this_very_address(tmp_path, own, other):
    path = tmp_path / "tls.crt"
    path.touch()
    command = [sys.executable, "-I", "-S", "-c", SCRIPT.read_text(), path]
    with subprocess.Popen(command, env={"POD_IP": own}, stdout=subprocess.PIPE) as waiting:
        try:
            assert own.encode() in waiting.stdout.readline()
            issue(path, other)
            with pytest.raises(subprocess.TimeoutExpired):
                waiting.wait(0.4)
            issue(path, own)
            assert waiting.wait(10) == 0
        finally:
            waiting.kill()
