"""Refit the standard judge, and print every table of docs/judge-trust.md and docs/preservation.md."""

import subprocess
import sys
from pathlib import Path

MEASURES = ("reward", "fakes", "lettering", "preservation", "controls", "quirks")

if __name__ == "__main__":
    # Each in a process of its own, since the first rewrites the weights that the others load.
    for name in ("fit_judge", *(f"measure_{name}" for name in MEASURES)):
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *sys.argv[1:]], check=True)
