import sys
from pathlib import Path

# Tests import `tests.harness`, as the benchmarks do, wherever pytest is started.
sys.path.insert(0, str(Path(__file__).parents[1]))
