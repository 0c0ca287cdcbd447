"""The bundled packs, written only on the public API."""

from pathlib import Path

STARTER = Path(__file__).with_name("_starter")


def bundled() -> dict[str, Path]:
    files = sorted(Path(__file__).parent.glob("[!_]*/pack.yaml"))
    return {file.parent.name: file.parent for file in files}
