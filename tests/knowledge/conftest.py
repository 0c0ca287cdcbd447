import pytest

from planbus.testing import Embedder, ModelServer
from tests.knowledge.support import vector


@pytest.fixture
def server():
    with ModelServer({"embed": Embedder(vector)}) as server:
        yield server
