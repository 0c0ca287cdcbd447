"""Named pieces of bytes, in a folder or an S3 bucket. Every method blocks."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock

from planbus.errors import DependencyError, PlanbusError
from planbus.extras import extra


class Objects(Protocol):
    poll_seconds: float
    """How long an answer of `version` is worth keeping."""

    def version(self, name: str) -> str:
        """It changes with each write, and is empty while there is no such object."""

    def get(self, name: str) -> bytes | None: ...

    def put(self, name: str, data: bytes, expected: str | None = None) -> bool:
        """Whole or not at all. False, with nothing written, if its version is no longer the `expected` one."""

    def delete(self, name: str) -> None: ...


def open_objects(location: str, prefix: str) -> Objects:
    scheme, is_url, rest = location.partition("://")
    if not is_url:
        return Folder(Path(location, prefix))
    bucket, _, within = rest.partition("/")
    if scheme != "s3" or not bucket:
        raise PlanbusError(f"PLANBUS_KNOWLEDGE: {location!r} is neither a folder nor s3://BUCKET/PREFIX")
    return Bucket(bucket, f"{within.strip('/')}/{prefix}/".lstrip("/"))


class Folder:
    poll_seconds = 0.0

    def __init__(self, path: Path) -> None:
        self._path = path

    def version(self, name: str) -> str:
        with self._reaching():
            try:
                found = (self._path / name).stat()
            except FileNotFoundError:
                return ""
        return f"{found.st_ino} {found.st_mtime_ns} {found.st_size}"

    def get(self, name: str) -> bytes | None:
        with self._reaching():
            try:
                return (self._path / name).read_bytes()
            except FileNotFoundError:
                return None

    def put(self, name: str, data: bytes, expected: str | None = None) -> bool:
        draft, path = self._path / f".{secrets.token_hex(8)}", self._path / name
        with self._reaching():
            self._path.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                with FileLock(self._path / ".lock"):
                    if expected not in (None, self.version(name)):
                        return False
                    # Inodes are used again and clocks are coarse, so each version is made later than the last.
                    if path.exists() and (last := path.stat().st_mtime_ns) >= draft.stat().st_mtime_ns:
                        os.utime(draft, ns=(last + 1000, last + 1000))
                    draft.replace(path)
                    return True
            finally:
                draft.unlink(missing_ok=True)

    def delete(self, name: str) -> None:
        with self._reaching():
            (self._path / name).unlink(missing_ok=True)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PlanbusError(f"cannot use the knowledge in {self._path}: {error.strerror}") from None


class Bucket:
    poll_seconds = 1.0

    def __init__(self, bucket: str, prefix: str) -> None:
        self._bucket, self._prefix = bucket, prefix

    def version(self, name: str) -> str:
        return str(self._ask("head_object", name).get("ETag", ""))

    def get(self, name: str) -> bytes | None:
        data: bytes | None = self._ask("get_object", name).get("Body")
        return data

    def put(self, name: str, data: bytes, expected: str | None = None) -> bool:
        condition = {} if expected is None else {"IfMatch": expected} if expected else {"IfNoneMatch": "*"}
        return bool(self._ask("put_object", name, Body=data, **condition))

    def delete(self, name: str) -> None:
        self._ask("delete_object", name)

    @cached_property
    def _client(self) -> Any:
        import boto3
        from botocore.config import Config

        # Many S3-compatible servers refuse the checksums that AWS's own takes.
        checksums = dict.fromkeys(("request_checksum_calculation", "response_checksum_validation"), "when_required")
        config = Config(connect_timeout=5, read_timeout=30, retries={"mode": "standard"}, **checksums)
        return boto3.Session().client("s3", config=config)

    def _ask(self, action: str, name: str, **more: Any) -> dict[str, Any]:
        """Empty if there is no such object, or if a condition did not hold."""
        with extra("knowledge", "knowledge on S3"):
            from botocore import exceptions
        try:
            reply = dict(getattr(self._client, action)(Bucket=self._bucket, Key=self._prefix + name, **more))
            return reply | {"Body": reply["Body"].read()} if "Body" in reply else reply
        except exceptions.ClientError as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            if status in (404, 409, 412) and error.response["Error"].get("Code") != "NoSuchBucket":
                return {}
            problem, passing = str(error), status >= 500 or status == 429
        except (exceptions.BotoCoreError, ValueError) as error:
            problem, passing = str(error), isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError)
        if passing:
            raise DependencyError(f"s3://{self._bucket} did not answer: {problem}")
        raise PlanbusError(f"s3://{self._bucket}: {problem}; check PLANBUS_KNOWLEDGE and the AWS_ variables")
