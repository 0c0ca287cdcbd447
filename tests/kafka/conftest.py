from functools import partial

import pytest

from tests.support.cluster import cluster


@pytest.fixture
def space_on(kafka, redis):
    return partial(cluster, kafka.address, redis.address)
