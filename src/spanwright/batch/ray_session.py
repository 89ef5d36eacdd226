"""Starting or joining a Ray cluster without uploads or reports. All use of Ray's internals is here."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from spanwright.errors import UsageError

LOCAL = "local"
_OBJECT_STORE_BYTES = 100_000_000  # No document passes through it.
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_LOG_LEVEL": "CRITICAL", "RAY_BACKEND_LOG_LEVEL": "fatal"}


@contextmanager
def connected(address: str, workers: int | None) -> Iterator[Any]:
    """Connect to the cluster, or start a local one, and yield the module ``ray``.

    Ray reads its environment variables on import, so it must not have been imported yet.
    """
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    # Under `uv run`, Ray would copy the working folder, documents included, to every node.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    with on_this_machine_alone() if address == LOCAL else _reachable(address):
        import ray
        import ray.data

        # With no accelerator counted, none is looked up: a TPU would be, at Google's metadata address.
        own = {"num_cpus": workers, "num_gpus": 0, "resources": {"TPU": 0}}
        own |= {"include_dashboard": False, "object_store_memory": _OBJECT_STORE_BYTES}
        try:
            ray.init(address, **quiet, **(own if address == LOCAL else {}))
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise UsageError(f"--ray {address}: {error}") from None
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    try:
        yield ray
    finally:
        ray.shutdown()


@contextmanager
def on_this_machine_alone() -> Iterator[None]:
    """Make a Ray that starts in this block listen on loopback and call no other machine."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Despite its name this holds on Linux too. Without it Ray finds its address by the route to 8.8.8.8.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    # Ray lowers its workers' priority, and on a busy machine they then get next to no time.
    os.environ.setdefault("RAY_worker_niceness", "0")
    from ray._private.node import Node

    # Even with reporting and the dashboard off, the API server asks the clouds' metadata addresses where it
    # runs. Ray has no setting for that, and nothing here needs the server. Hence Ray's upper bound.
    start_api_server = Node.start_api_server
    Node.start_api_server = lambda *_, **__: None
    try:
        yield
    finally:
        Node.start_api_server = start_api_server


@contextmanager
def _reachable(address: str) -> Iterator[None]:
    """Refuse an address at which nothing listens. Ray would try it for many minutes."""
    if address != "auto":
        advice = "Give local, auto, or the HOST:PORT that `ray start --head` printed."
        try:
            place = urlsplit(f"//{address}")
            if "/" in address or not (place.hostname and place.port):
                raise ValueError("it is not an address")
            socket.create_connection((place.hostname, place.port), timeout=10).close()
        except (OSError, ValueError) as error:
            raise UsageError(f"--ray {address}: no Ray is there ({error}). {advice}") from None
    yield
