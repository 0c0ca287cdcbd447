"""Where a process finds the rest of the system: `PLANBUS_*` variables, or a data folder."""

import json
import os
import re
import secrets
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, FilePath, SecretStr, ValidationError
from pydantic_core import PydanticCustomError
from pydantic_settings import BaseSettings, SettingsConfigDict

from planbus.errors import PlanbusError

DEFAULT_FOLDER = Path(".planbus")
EMBEDDED_FILE = "bus.sqlite"
UP_FILE = "up.json"


def _form(pattern: str, wanted: str) -> AfterValidator:
    def check(value: str | None) -> str | None:
        if value is not None and not re.fullmatch(pattern, value):
            raise PydanticCustomError("form", "it must be {wanted}", {"wanted": wanted})
        return value

    return AfterValidator(check)


_BROKER = r" *(\[[\w:.%]+\]|[\w.-]+)(:\d{1,5})? *"
Brokers = Annotated[str | None, _form(f"{_BROKER}(,{_BROKER})*", "HOST:PORT, or several with commas between")]
RedisUrl = Annotated[str | None, _form(r"(rediss?|unix)://.+", "a URL such as redis://HOST:PORT")]
Database = Annotated[str | None, _form(r"\w[\w+]*://.+|.+\.(sqlite3?|db)", "a postgresql:// URL or a .sqlite file")]


class Variables(BaseSettings):
    """Settings that come from the environment."""

    model_config = SettingsConfigDict(env_prefix="PLANBUS_", env_ignore_empty=True)

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            problem = error.errors()[0]
            raise PlanbusError(
                f"{cls.model_config['env_prefix']}{str(problem['loc'][0]).upper()}: {problem['msg']}"
            ) from None


class Settings(Variables):
    space: str = Field("default", pattern=r"^[A-Za-z0-9_-]{1,40}$")
    kafka: Brokers = None
    redis: RedisUrl = None
    database: Database = None
    knowledge: str | None = None
    data: Path = DEFAULT_FOLDER
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    kafka_tls: bool | None = None
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    redis_username: str | None = None
    redis_password: SecretStr | None = None
    replication: int | None = Field(None, ge=1)
    key: SecretStr | None = None
    instance: str | None = Field(None, pattern=r"^[\w.-]{1,200}$")
    partitions: int = Field(12, ge=1, le=1000)
    drain_seconds: float = Field(25, ge=0)
    session_seconds: float = Field(8, gt=1)
    max_poll_seconds: float = Field(300, ge=2)
    daily_tokens: int | None = Field(None, ge=1)
    daily_cost: float | None = Field(None, gt=0)

    @classmethod
    def load(cls, data: Path | None = None) -> Self:
        """A folder that is named wins over the environment, which wins over the default folder."""
        settings = cls.from_environment()
        if data is None and (settings.kafka or settings.database):
            return settings
        folder = data or settings.data
        if (folder / UP_FILE).is_file():
            up = json.loads((folder / UP_FILE).read_bytes())
            return settings.model_copy(
                update={"data": folder} | {k: up[k] for k in ("space", "kafka", "redis", "database")}
            )
        return (
            settings.embedded(folder)
            if (folder / EMBEDDED_FILE).is_file()
            else settings.model_copy(update={"data": folder})
        )

    def embedded(self, folder: Path) -> Self:
        return self.model_copy(
            update={"data": folder, "kafka": None, "redis": None, "database": None, "instance": "embedded"}
        )

    @property
    def database_url(self) -> str:
        return self.database or f"sqlite:///{self.data.resolve() / 'audit.sqlite'}"

    @property
    def secures_kafka(self) -> bool:
        return bool(self.kafka_tls or self.kafka_username or self.kafka_ca_file or self.kafka_cert_file)

    @property
    def knowledge_location(self) -> str:
        """A folder, or an s3:// URL."""
        return self.knowledge or str(self.data.resolve() / "knowledge")

    def keys(self, *, create: bool = False) -> list[str]:
        """The keys that prove who sent a fact. The first signs, and any of them verifies."""
        if self.key:
            return self.key.get_secret_value().split(",")
        path = self.data / "key"
        if create and not path.exists():
            write_private(path, secrets.token_hex(32), replace=False)
        if not path.exists():
            raise PlanbusError(f"no key in {self.data}: set PLANBUS_KEY, or name the system's folder with --data")
        return path.read_text().strip().split(",")


def write_private(path: Path, text: str, *, replace: bool = True) -> None:
    """Write a file whole or not at all, for its owner alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch(0o600)
    draft.write_text(text)
    try:
        (os.replace if replace else os.link)(draft, path)
    except FileExistsError:
        pass
    finally:
        draft.unlink(missing_ok=True)
