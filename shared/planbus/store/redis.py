"""The key store on Redis. A batch is one script call, so it costs one round trip and is atomic."""

from typing import Any

import msgspec
from redis import exceptions
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from planbus.outages import persist
from planbus.settings import Settings
from planbus.store import Operation, Store

# Lua drops nil from tables, so None travels as false. The epoch belongs to one server process and one
# replication history: a wipe deletes it, and a restart or a failover changes the name it is kept under.
SCRIPT = """
local call, prefix, results = redis.call, ARGV[1], {}
for i, op in ipairs(cmsgpack.unpack(ARGV[2])) do
  local kind, key, result = op[1], prefix .. op[2], false
  if kind == 'write' then
    for name, expected in pairs(op[5]) do
      if call('HGET', key, name) ~= expected then result = call('HGETALL', key) break end
    end
    if not result then
      if op[6] then call('UNLINK', key) end
      for name, value in pairs(op[3]) do
        if value then call('HSET', key, name, value) else call('HDEL', key, name) end
      end
      call('PEXPIRE', key, op[4])
    end
  elseif kind == 'read' then
    result = call('HGETALL', key)
  elseif kind == 'count' then
    call('HINCRBY', key, op[3], op[5])
    call('PEXPIRE', key, op[4])
  else
    local info = call('INFO', 'server') .. call('INFO', 'replication')
    local life = string.match(info, 'run_id:(%x+)') .. (string.match(info, 'master_replid:(%x+)') or '')
    result = call('HGET', key, life)
    if not result then
      result = op[3]
      call('DEL', key)
      call('HSET', key, life, result)
    end
  end
  results[i] = result
end
return cmsgpack.pack(results)
"""

OUTAGES = (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ResponseError, OSError)
_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder().decode


def connect(settings: Settings) -> Redis:
    url, password = str(settings.redis), settings.redis_password
    redis: Redis = Redis.from_url(
        url if "://" in url else f"redis://{url}",
        username=settings.redis_username,
        password=password.get_secret_value() if password else None,
        socket_timeout=10,
        socket_connect_timeout=2,
        retry=Retry(NoBackoff(), 0),
        single_connection_client=True,
    )
    return redis


class RedisStore(Store):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.space)
        self._redis = connect(settings)
        self._script = self._redis.register_script(SCRIPT)

    async def _execute(self, operations: list[Operation]) -> list[Any]:
        batch = _pack([_without_none(operation) if operation[0] == "write" else operation for operation in operations])
        results = _unpack(await persist("Redis", OUTAGES, lambda: self._script(args=[self.prefix, batch])))
        return [dict(zip(r[::2], r[1::2], strict=True)) if isinstance(r, list) else r or None for r in results]

    async def close(self) -> None:
        await super().close()
        await self._redis.aclose()


def _without_none(write: Operation) -> Operation:
    kind, key, changes, ttl, when, replace = write
    if None in changes.values():
        changes = {name: False if value is None else value for name, value in changes.items()}
    return kind, key, changes, ttl, {name: False if value is None else value for name, value in when.items()}, replace
