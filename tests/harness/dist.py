"""The release files that `make dist` gathers, as a user would download them."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


class Download:
    """A copy of the files in `folder`, which is outside the checkout."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        shutil.copytree(ROOT / "build" / "dist", folder, dirs_exist_ok=True)
        [self.binary] = folder.glob("rayway-*-linux-amd64")
        [self.image] = folder.glob("rayway-*-image.tar")
        [self.chart] = folder.glob("rayway-*.tgz")
        [self.wheel] = folder.glob("rayway-*.whl")


def pip_install(source: str | Path, target: Path) -> Path:
    offline = (
        "--no-index",
        "--no-cache-dir",
        "--no-build-isolation",
        "--disable-pip-version-check",
    )
    command = [sys.executable, "-m", "pip", "install", *offline, f"--target={target}", str(source)]
    subprocess.run(command, cwd=target.parent, check=True, timeout=120)
    return target
