"""Where the native servers' programs are. scripts/install-servers looks in the same places."""

import os
import shutil
from pathlib import Path

from ._server import ServerError

_DEBIAN_POSTGRES = Path("/usr/lib/postgresql")
_DEBIAN_PACKAGES = {
    "java": "openjdk-17-jre-headless",
    "mvn": "maven",
    "redis-server": "redis-server",
    "postgres": "postgresql",
}


def cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "planbus"


def search_path() -> str:
    """Our own environment comes first, since it may hold a Java that replaces one that is too old."""
    debian = sorted(_DEBIAN_POSTGRES.glob("*/bin"), reverse=True)
    return os.pathsep.join(map(str, [cache_dir() / "env" / "bin", *os.get_exec_path(), *debian]))


def find(program: str) -> str:
    if path := shutil.which(program, path=search_path()):
        return os.path.abspath(path)
    raise ServerError(
        f"The program `{program}` is not installed. Install it with `scripts/install-servers`, "
        f"or with `apt-get install {_DEBIAN_PACKAGES[program]}`."
    )
