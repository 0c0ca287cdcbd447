"""The bundled packs, written only on the public API."""

from pathlib import Path

from planbus import PlanbusError

STARTER = Path(__file__).with_name("_starter")


def bundled() -> dict[str, Path]:
    files = sorted(Path(__file__).parent.glob("[!_]*/pack.yaml"))
    return {file.parent.name: file.parent for file in files}


def find(name: str) -> Path:
    packs = bundled()
    if folder := packs.get(name.lower().replace("-", "_")):
        return folder
    raise PlanbusError(f"there is no bundled pack {name!r}; choose from: {', '.join(packs)}")
