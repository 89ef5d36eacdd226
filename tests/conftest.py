import logging
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from spanwright.cli.app import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# What a command prints must not depend on which tests ran before it.
logging.getLogger("spanwright.kernels.cache").disabled = True


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give each folder of tests to one process, so that its trained models are made once."""
    if os.environ.get("PYTEST_XDIST_WORKER"):
        for item in items:
            item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.fixture(scope="session")
def data():
    """The folder of real evaluation data."""
    if not os.environ.get("SPANWRIGHT_DATA"):
        pytest.skip("SPANWRIGHT_DATA is not set")
    return Path(os.environ["SPANWRIGHT_DATA"])


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """Redaction notes its runs in the user's state folder."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Run the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code or 0, *capfd.readouterr())

    return run
