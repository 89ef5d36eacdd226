import inspect
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import spanwright


@pytest.fixture(scope="module")
def reference():
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "scripts" / "api_reference.py"))


def test_the_page_is_current(reference):
    assert reference.PAGE.read_text("utf-8") == reference.render(), "Run: python scripts/api_reference.py"


def test_every_public_name_is_on_the_page(reference):
    assert set(spanwright.__all__) <= {each for members in reference.SECTIONS.values() for each in members}


def test_public_functions_describe_their_parameters(reference):
    things = [getattr(spanwright, name) for name in spanwright.__all__]
    things += [member for _, member in reference.members_of(spanwright.Model)]
    for function in filter(inspect.isfunction, things):
        parameters = set(inspect.signature(function).parameters) - {"self"}
        assert set(reference.described(function)) == parameters, function.__name__
