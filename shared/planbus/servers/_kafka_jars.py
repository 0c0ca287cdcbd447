"""Apache's broker, fetched by Maven once for each user. Neither Debian nor conda-forge packages it."""

import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from ._native import spawn, succeeds
from ._programs import cache_dir, find
from ._server import ServerError

VERSION = "4.4.0"

_POM = f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>planbus</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
    </dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
"""


def jars() -> Path:
    """The folder of the broker's jars. It appears whole or not at all."""
    target = cache_dir() / f"kafka-{VERSION}"
    if not target.exists():
        cache_dir().mkdir(parents=True, exist_ok=True)
        with FileLock(cache_dir() / "kafka.lock"):
            if not target.exists():
                _fetch(target)
    return target


def _fetch(target: Path) -> None:
    maven = find("mvn")
    for killed in target.parent.glob("download-*"):
        shutil.rmtree(killed, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="download-", dir=target.parent) as name:
        draft = Path(name)
        (draft / "pom.xml").write_text(_POM)
        log = draft / "maven.log"
        if not succeeds(spawn([maven, "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=jars"], log)):
            tail = log.read_text(errors="replace").splitlines()[-20:]
            raise ServerError("\n".join([f"Maven could not fetch Kafka {VERSION}. The end of its output:", *tail]))
        (draft / "jars").rename(target)
