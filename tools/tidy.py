"""Run clang-tidy on the sources in build/compile_commands.json, skipping those that passed before.

A pass is remembered by the content of all that decides it, so checkouts share a cache.
"""

import argparse
import hashlib
import json
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def tidy_command(compiler: str) -> list[str]:
    headers = subprocess.check_output([compiler, "-print-file-name=include"], text=True).strip()
    flags = [
        # clang-tidy comes without stddef.h and its like. GCC's serve, except for intrinsics.
        f"-idirafter{headers}",
        "-U__SSE2__",
        # Warnings are the compiler's job.
        "-Wno-everything",
    ]
    options = ["-p=build", "--quiet", "--config-file=.clang-tidy"]
    return ["clang-tidy", *options, *(f"--extra-arg={flag}" for flag in flags)]


def cache_key(entry: dict[str, str], settings: str) -> str | None:
    """None if the source cannot be preprocessed; clang-tidy then says why."""
    command = shlex.split(entry["command"])
    output = command.index("-o")
    del command[output : output + 2]
    # -MM leaves out the toolchain's headers, whose versions the compiler's path stands for.
    rule = subprocess.run(
        [*command, "-MM"], cwd=entry["directory"], capture_output=True, text=True, check=False
    )
    if rule.returncode != 0:
        return None
    files = shlex.split(rule.stdout.replace("\\\n", " "))[1:]
    digest = hashlib.sha256(settings.encode())
    digest.update(shlex.join([*command, *files]).replace(f"{Path.cwd()}/", "").encode())
    for file in files:
        digest.update(hashlib.sha256(Path(entry["directory"], file).read_bytes()).digest())
    return digest.hexdigest()


def passes(entry: dict[str, str], tidy: list[str], settings: str, cache: Path) -> bool:
    key = cache_key(entry, settings)
    if key and (cache / key).exists():
        return True
    started = time.monotonic()
    result = subprocess.run([*tidy, entry["file"]], capture_output=True, text=True, check=False)
    name = Path(entry["file"]).relative_to(Path.cwd())
    print(f"clang-tidy {name}: {time.monotonic() - started:.0f} s", flush=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    # A file edited meanwhile was perhaps not the one that passed.
    if key and key == cache_key(entry, settings):
        (cache / key).touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("files", type=Path, nargs="*", help="default: every source")
    arguments = parser.parse_args()

    database = json.loads(Path("build/compile_commands.json").read_text())
    entries = {Path(entry["file"]): entry for entry in database}
    files = [file.resolve() for file in arguments.files] or list(entries)
    for file in set(files) - entries.keys():
        parser.error(f"{file} is not compiled; for a header, name a .cpp file that includes it")

    version = subprocess.check_output(["clang-tidy", "--version"], text=True)
    tidy = tidy_command(shlex.split(database[0]["command"])[0])
    settings = shlex.join([*tidy, version, Path(".clang-tidy").read_text()])
    arguments.cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = sum(
            pool.map(lambda file: passes(entries[file], tidy, settings, arguments.cache), files)
        )
    print(f"clang-tidy: {passed} of {len(files)} files passed")
    return 0 if passed == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
