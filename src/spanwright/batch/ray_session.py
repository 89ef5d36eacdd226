"""Starting or joining a Ray cluster without uploads or reports. All use of Ray's internals is here."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from spanwright.errors import UsageError, require_extra
from spanwright.io.threads import cores

LOCAL = "local"
_OBJECT_STORE_BYTES = 100_000_000  # No document passes through it.


class Session(NamedTuple):
    ray: Any  # The module.
    most_running: int | None  # How many of the cluster's cores may be used, if not all.


@contextmanager
def connected(address: str, jobs: int | None) -> Iterator[Session]:
    """Connect to a cluster, or start a local one, to work on ``jobs`` cores, or else on all.

    If the program has connected already, ``auto`` is that cluster, and it stays connected.
    """
    require_extra("ray", "--ray", "ray")
    jobs = jobs if jobs and jobs > 0 else None
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if (imported := sys.modules.get("ray")) and imported.is_initialized():
        if address != "auto":
            raise UsageError(f'This program has started Ray already. Give "auto" in place of "{address}".')
        yield Session(imported, jobs)
        return
    with on_this_machine_alone() if address == LOCAL else _reachable(address), _telling_nothing():
        import ray

        quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
        # With no accelerator counted, none is looked up: a TPU would be, at Google's metadata address.
        own = {"num_cpus": jobs or cores(), "num_gpus": 0, "resources": {"TPU": 0}}
        own |= {"include_dashboard": False, "object_store_memory": _OBJECT_STORE_BYTES}
        try:
            ray.init(address, **quiet, **(own if address == LOCAL else {}))
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise UsageError(f"--ray {address}: {error}") from None
    try:
        yield Session(ray, None if address == LOCAL else jobs)
    finally:
        ray.shutdown()


@contextmanager
def _telling_nothing() -> Iterator[None]:
    """Keep from the cluster what Ray would send it by itself."""
    from ray._private import ray_constants, utils

    with (
        # Under `uv run`, it would copy the working folder, documents included, to every node.
        _replaced(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # It would record the command line, and files are often named after people.
        _replaced(utils, "get_entrypoint_name", lambda: "spanwright"),
    ):
        yield


@contextmanager
def on_this_machine_alone() -> Iterator[None]:
    """Make a Ray that starts in this block listen on loopback and call no other machine."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Despite its name this holds on Linux too. Without it Ray finds its address by the route to 8.8.8.8.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    # Ray lowers its workers' priority, and on a busy machine they then get next to no time.
    os.environ.setdefault("RAY_worker_niceness", "0")
    from ray._private import ray_constants
    from ray._private.node import Node

    with (
        _replaced(
            ray_constants, "ENABLE_RAY_CLUSTER", False
        ),  # If Ray was imported, and has read the variable.
        # Even with reporting and the dashboard off, the API server asks the clouds' metadata addresses where
        # it runs. Ray has no setting for that, and nothing here needs the server.
        _replaced(Node, "start_api_server", lambda *_, **__: None),
    ):
        yield


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Change one of Ray's internals for a while. These are why its version has an upper bound."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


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
