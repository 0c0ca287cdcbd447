import secrets

import pytest

from planbus.settings import Settings
from planbus.space import open_space


@pytest.fixture(params=["embedded", "production"])
async def space(request, tmp_path):
    """One suite holds both sides of each port to the same contract."""
    settings = Settings(space=f"s{secrets.token_hex(4)}", data=tmp_path, partitions=3)
    if request.param == "production":
        settings.kafka, settings.redis = (request.getfixturevalue(name).address for name in ("kafka", "redis"))
    async with open_space(settings) as space:
        yield space
