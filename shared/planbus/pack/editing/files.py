"""The `pack.yaml` in a pack's folder, which follows what editors publish."""

import logging
import shutil
from collections.abc import Container
from pathlib import Path

from planbus.catalog import revision_of
from planbus.errors import PlanbusError
from planbus.pack.editing.changes import ConflictError
from planbus.pack.editing.review import pack_in
from planbus.text import read_text

log = logging.getLogger("planbus")


class PackFile:
    def __init__(self, folder: Path) -> None:
        self._path = (folder / "pack.yaml").resolve()

    def text_of(self, revision: str, since: int) -> str | None:
        """Its text, if it holds that revision and was saved after that time."""
        if self._revision() == revision and self._path.stat().st_mtime * 1000 > since:
            return self._text()
        return None

    def write(self, text: str, applied: Container[str]) -> bool:
        """False if the folder cannot be written, as in a container's image."""
        exists = self._path.exists()
        if exists and self._revision() not in applied:
            raise ConflictError(
                "the pack's file has changes that were never applied, and publishing would overwrite them; "
                "ask the operator to run `planbus apply`, or to undo them"
            )
        draft = self._path.with_name(f".pack.{revision_of(pack_in(text))}.yaml")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(text, "utf-8", newline="\r\n" if exists and b"\r\n" in self._path.read_bytes() else "\n")
            if exists:
                shutil.copymode(self._path, draft)
            draft.replace(self._path)
        except OSError as error:
            log.warning("cannot write %s: %s", self._path, error)
            return False
        return True

    def _text(self) -> str:
        return read_text(self._path).replace("\r\n", "\n")

    def _revision(self) -> str | None:
        try:
            return revision_of(pack_in(self._text()))
        except (PlanbusError, OSError):
            return None
