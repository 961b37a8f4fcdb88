"""Debian's proxies, load tools and Prometheus, unpacked into a cache on first use."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rayway" / "bench"
# For each program, its release and package. HAProxy 2.6 handles twice the small calls of 3.0;
# nginx 1.26, unlike 1.22, takes h2c and HTTP/1.1 on one port.
DEBIAN = {
    "sbin/haproxy": ("bookworm", "haproxy"),
    "sbin/nginx": ("trixie", "nginx"),
    "sbin/nghttpd": ("trixie", "nghttp2-server"),
    "bin/h2load": ("trixie", "nghttp2-client"),
    "bin/nghttp": ("trixie", "nghttp2-client"),
    "bin/prometheus": ("trixie", "prometheus"),
    "bin/promtool": ("trixie", "promtool"),
}

Command = Sequence[str | Path]


def cached(name: str, contents: Sequence[str], install: Callable[[Path], None]) -> Path:
    digest = hashlib.sha256(" ".join(contents).encode()).hexdigest()[:12]
    prefix = CACHE / f"{name}-{digest}"
    if not (prefix / ".complete").exists():
        print(f"Installing {', '.join(contents)} in {prefix}", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        install(prefix)
        (prefix / ".complete").touch()
    return prefix


def run_installer(*command: str | Path) -> None:
    subprocess.run(command, stdout=sys.stderr, check=True, timeout=1800)


def debian(program: str) -> Command:
    """It runs on its release's libraries. Extracting runs no scripts, so no service starts."""
    release, package = DEBIAN[program]

    def unpack(prefix: Path) -> None:
        if not shutil.which("mmdebstrap"):
            sys.exit("mmdebstrap is needed to unpack the peers: run `lab/lab install`")
        options = ("--quiet", "--variant=extract", f"--include={package}")
        run_installer("unshare", "--mount", "mmdebstrap", *options, release, prefix)

    root = cached(release, [package], unpack)
    libraries = [root / folder / "x86_64-linux-gnu" for folder in ("lib", "usr/lib")]
    loader = next(path for folder in libraries for path in folder.glob("ld-linux-*"))
    return [loader, "--library-path", ":".join(map(str, libraries)), root / "usr" / program]
