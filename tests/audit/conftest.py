import asyncio

import pytest

from tests.audit.exports import export
from tests.audit.scenario import play


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """The scenario's data folder. Tests that change it take a copy."""
    return asyncio.run(play(tmp_path_factory.mktemp("scenario")))


@pytest.fixture(scope="session")
def lines(data):
    """Its full export."""
    return tuple(export("--data", data))
