"""Where the workers of a published revision find its pack's files."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from planbus.bus.topics import slug
from planbus.core.pack import Pack
from planbus.pack.editing.drafts import revisions_on_trial
from planbus.pack.loading import PackFolder
from planbus.settings import Settings
from planbus.space import Space


async def needing_workers(space: Space, sources: Sequence[PackFolder]) -> tuple[list[PackFolder], list[PackFolder]]:
    """The revisions that new tasks get, and the drafts that editors are testing."""
    catalog = space.catalog
    candidates = [canary.candidate for name in catalog.current if (canary := catalog.running(name))]

    def placed(revisions: list[str]) -> list[PackFolder]:
        packs = [catalog.revisions[revision] for revision in revisions if revision in catalog.revisions]
        folders = [folder_for(pack, sources, space.settings) for pack in packs]
        return [PackFolder(pack, folder, []) for pack, folder in zip(packs, folders, strict=True) if folder]

    tried = await revisions_on_trial(space.store)
    return placed([*catalog.current.values(), *candidates]), placed(tried)


def folder_for(pack: Pack, sources: Sequence[PackFolder], settings: Settings) -> Path | None:
    """A pack that was made in the designer has no files. One that has some is left to whoever holds them."""
    for source in sources:
        if source.pack.name == pack.name:
            return source.folder
    runs_code = any(tool.call or (tool.mcp and tool.mcp.command) for tool in pack.tools.values())
    if runs_code or any(a.call for a in pack.agents.values()) or any(b.documents for b in pack.knowledge.values()):
        return None
    folder = settings.data.resolve() / "published" / slug(pack.name)
    if not (folder / "pack.yaml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "pack.yaml").write_text(json.dumps({"name": pack.name}, ensure_ascii=False))
    return folder


def own_copy(bundled: Path, settings: Settings) -> Path:
    """The designer writes `pack.yaml`, and must not write into the installed package."""
    copy = settings.data / "packs" / bundled.name
    if not copy.exists():
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = copy.with_name(f".{copy.name}")
        shutil.copytree(bundled, draft, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
        draft.rename(copy)
    return copy
