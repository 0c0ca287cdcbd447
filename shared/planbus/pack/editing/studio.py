"""What editors do with the packs of one space: draft, publish and roll back."""

import asyncio
import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from planbus.bus.topics import slug
from planbus.catalog import revision_of
from planbus.clock import now_ms
from planbus.core.pack import Pack
from planbus.errors import PlanbusError
from planbus.pack.editing.changes import ConflictError, merged
from planbus.pack.editing.drafts import Draft, Drafts
from planbus.pack.editing.files import PackFile
from planbus.pack.editing.guard import Allowance, EditorSettings
from planbus.pack.editing.outline import read
from planbus.pack.editing.patching import rewrite
from planbus.pack.editing.publications import Publication, Publications, text_of
from planbus.pack.editing.review import UnfitError, fit_to_run, refusals
from planbus.pack.editing.writing import as_block
from planbus.space import Space

NEW_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


class UnknownPackError(PlanbusError):
    pass


@dataclass(frozen=True)
class Published:
    revision: str
    in_file: bool


class Studio:
    def __init__(self, space: Space, folders: Mapping[str, Path]) -> None:
        self.space, self._folders = space, folders
        self.drafts, self.publications = Drafts(space.store), Publications(space)
        self._grants = EditorSettings().grants()
        self._allowance = lru_cache(maxsize=64)(self._allowance_from)
        self._written = lru_cache(maxsize=16)(lambda revision: text_of(space.catalog.revisions[revision]))

    def folder_of(self, name: str) -> Path | None:
        """A pack that an editor created has its folder in the data folder."""
        own = self._own_folder(name)
        return self._folders.get(name) or (own if own.is_dir() else None)

    def _own_folder(self, name: str) -> Path:
        return self.space.settings.data / "packs" / slug(name)

    def allowance(self, name: str) -> Allowance:
        others = tuple(map(self.publications.operators, self.space.catalog.current))
        return self._allowance(self.publications.operators(name), others)

    def _allowance_from(self, own: str, others: tuple[str, ...]) -> Allowance:
        packs: Mapping[str, Pack] = self.space.catalog.revisions
        return Allowance(packs.get(own), [packs[other] for other in others if other in packs], self._grants)

    async def live(self, name: str) -> str:
        """The text of the current revision."""
        await self.publications.catch_up()
        revision = self.space.catalog.current.get(name, "")
        if revision not in self.space.catalog.revisions:
            raise UnknownPackError(f"there is no pack {name!r}")
        standing, folder = self.publications.standing(name), self.folder_of(name)
        since = standing.at if standing else 0
        in_file = await asyncio.to_thread(PackFile(folder).text_of, revision, since) if folder else None
        return in_file or (standing.text if standing else await asyncio.to_thread(self._written, revision))

    async def text_at(self, publication: Publication) -> str:
        if not publication.text and publication.revision == self.space.catalog.current[publication.pack]:
            return await self.live(publication.pack)
        return publication.text or await asyncio.to_thread(self._written, publication.revision)

    async def draft(self, name: str, version: str | None = None) -> Draft:
        """With `version`, only if it is still the one that the editor saw."""
        live = await self.live(name)
        draft = await self.drafts.read(name) or Draft(live, live)
        if version not in (None, draft.version):
            raise ConflictError(f"{draft.actor or 'someone'} has changed this pack since you loaded it; reload it")
        return draft

    async def edit(self, name: str, actor: str, edit: Callable[[Draft], str], version: str | None = None) -> Draft:
        """A draft may have mistakes, but it keeps a pack's shape and gains nothing that the guard refuses."""

        def checked(draft: Draft, allowance: Allowance) -> str:
            text = edit(draft)
            old = {(remark.key, remark.message) for remark in refusals(draft.text, name, allowance)}
            if new := [r for r in refusals(text, name, allowance) if (r.key, r.message) not in old]:
                raise UnfitError(new)
            return text

        while True:
            draft = await self.draft(name, version)
            text = await asyncio.to_thread(checked, draft, self.allowance(name))
            if await self.drafts.replace(name, draft, text, draft.base, actor):
                return Draft(text, draft.base)

    async def discard(self, name: str, version: str) -> None:
        while not await self.drafts.replace(name, await self.draft(name, version), "", "", ""):
            pass

    async def update(self, name: str, actor: str) -> list[str]:
        """Carry the draft's changes over to the current revision. Gives the keys that both had changed."""
        while True:
            draft, live, clashes = await self.draft(name), await self.live(name), list[str]()
            base, mine, theirs = [(await asyncio.to_thread(read, text))[0] for text in (draft.base, draft.text, live)]
            text = await asyncio.to_thread(rewrite, live, merged(base, mine, theirs, clashes))
            if await self.drafts.replace(name, draft, text, live, actor):
                return clashes

    async def runnable(self, name: str, text: str) -> Pack:
        return await asyncio.to_thread(fit_to_run, text, name, self.allowance(name))

    async def searchable(self, name: str) -> Pack:
        """The draft, for its knowledge alone: an unfinished playbook must not stop an upload."""
        text = (await self.draft(name)).text
        return await asyncio.to_thread(fit_to_run, text, name, self.allowance(name), ("knowledge", "models"))

    async def publish(self, name: str, actor: str, version: str, note: str = "") -> Published:
        draft = await self.draft(name, version)
        if draft.base != await self.live(name):
            raise ConflictError("another revision was published after this draft began; update the draft first")
        if draft.text == draft.base:
            raise PlanbusError("the draft has no changes to publish")
        published = await self._publish(name, draft.text, actor, note)
        # Whatever was typed meanwhile goes on as the next draft.
        while (latest := await self.drafts.read(name)) and latest.base == draft.base:
            await self.drafts.replace(name, latest, latest.text, draft.text, latest.actor)
        return published

    async def roll_back(self, name: str, actor: str, to: str, current: str) -> Published:
        """It passes the guard as it stands today. A draft is left as it is."""
        await self.live(name)
        if current != self.space.catalog.current[name]:
            raise ConflictError("another revision was published after you loaded this page; reload it")
        old = next((found for found in self.publications.history(name) if found.id == to), None)
        if old is None:
            raise UnknownPackError(f"the pack {name!r} has no revision {to!r}")
        return await self._publish(name, await self.text_at(old), actor, restores=old.revision)

    async def create(self, name: str, description: str, actor: str) -> Published:
        await self.publications.catch_up()
        if not NEW_NAME.fullmatch(name):
            raise PlanbusError("a pack's name is 1 to 40 small letters, digits, - or _")
        folder = self._own_folder(name)
        if name in self.space.catalog.current or await asyncio.to_thread(folder.exists):
            raise ConflictError(f"there is a pack {name!r} already; choose another name")
        text = as_block({"name": name} | ({"description": description} if description else {})) + "\n"
        return await self._publish(name, text, actor, folder=folder)

    async def _publish(
        self, name: str, text: str, actor: str, note: str = "", restores: str = "", folder: Path | None = None
    ) -> Published:
        pack, log, catalog = await self.runnable(name, text), self.publications, self.space.catalog
        operator, entries = log.operators(name), []
        if name in catalog.current and not log.standing(name):  # so that a rollback brings its comments back
            at, live = log.applied_at(operator), await self.live(name)
            entries.append(Publication(operator, name, operator, at, live, operator=operator))
        revision = revision_of(pack)
        entries.append(
            Publication(secrets.token_hex(8), name, revision, now_ms(), text, actor, note, operator, restores)
        )
        await self.space.bus.create(self.space.topics.declare(self.space.settings.partitions, [pack]))
        folder = folder or self.folder_of(name)
        in_file = bool(folder and await asyncio.to_thread(PackFile(folder).write, text, catalog.revisions))
        for entry in entries:
            log.add(entry)
        catalog.publish(pack)
        await self.space.bus.acknowledged()
        await log.catch_up()
        return Published(revision, in_file)
