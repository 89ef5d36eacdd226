"""Where the scripts that train the shipped models find their data."""

import os
import sys
from pathlib import Path


def data_folder() -> Path:
    """Give the folder that SPANWRIGHT_DATA names, or stop with a message."""
    if "SPANWRIGHT_DATA" not in os.environ:
        sys.exit("Set SPANWRIGHT_DATA to the folder of evaluation data; see docs/benchmarks.md.")
    return Path(os.environ["SPANWRIGHT_DATA"])
