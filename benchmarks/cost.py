"""What a command costs. This small script starts it, since a child inherits its parent's peak memory."""

import json
import resource
import subprocess
import sys


def cost_of(command: list[str]) -> dict[str, float]:
    """Its processor seconds, and its peak memory in bytes."""
    measured = subprocess.run([sys.executable, __file__, *command], stdout=subprocess.PIPE, check=True)
    return json.loads(measured.stdout)


if __name__ == "__main__":
    subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    unit = 1 if sys.platform == "darwin" else 1024
    print(json.dumps({"seconds": usage.ru_utime + usage.ru_stime, "bytes": usage.ru_maxrss * unit}))
