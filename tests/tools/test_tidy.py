import json
import shutil
import subprocess
import sys
from pathlib import Path

from tools import tidy


def checkout(root):
    (root / "build").mkdir(parents=True)
    (root / "src/base").mkdir(parents=True)
    shutil.copy(Path(tidy.__file__).parents[1] / ".clang-tidy", root)
    (root / "src/base/a.hpp").write_text("int good_name();\n")
    source = root / "src/base/a.cpp"
    source.write_text('#include <cstddef>\n#include "base/a.hpp"\n')
    command = f"x86_64-conda-linux-gnu-g++ -I{root}/src -o a.o -c {source}"
    entry = {"directory": f"{root}/build", "file": str(source), "command": command}
    (root / "build/compile_commands.json").write_text(json.dumps([entry]))
    return root


def run(root):
    """Whether clang-tidy ran, and whether the check passed."""
    command = [sys.executable, tidy.__file__, f"--cache={root.parent}/cache"]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    return "clang-tidy src/base/a.cpp" in result.stdout, result.returncode == 0


def test_a_pass_is_shared_between_checkouts_until_the_settings_change(tmp_path):
    assert run(checkout(tmp_path / "one")) == (True, True)
    other = checkout(tmp_path / "other")
    assert run(other) == (False, True)
    (other / ".clang-tidy").write_text("Checks: bugprone-*\n")
    assert run(other) == (True, True)


def test_a_fault_in_a_header_fails_every_time(tmp_path):
    root = checkout(tmp_path / "one")
    assert run(root) == (True, True)
    (root / "src/base/a.hpp").write_text("int BadName();\n")
    assert run(root) == (True, False)
    assert run(root) == (True, False)
