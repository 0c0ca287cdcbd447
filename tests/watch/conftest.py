import pytest

from tests.watch.receiver import receiver


@pytest.fixture
def otlp(monkeypatch):
    with receiver() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
