"""What ``tools/benchmark.py`` times. Each is called with a data folder, a version and a clock."""

import sys
from pathlib import Path

# The plain versions take their losses from the tests' formulas.
sys.path.insert(0, str(Path(__file__).parents[2]))
