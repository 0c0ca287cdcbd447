from functools import partial

import pytest

from tests.packs.harness import system


@pytest.fixture
def in_process(monkeypatch, tmp_path):
    return partial(system, monkeypatch, tmp_path, {})


@pytest.fixture
def on_kafka(monkeypatch, tmp_path, kafka, redis):
    return partial(system, monkeypatch, tmp_path, {"kafka": kafka.address, "redis": redis.address})
