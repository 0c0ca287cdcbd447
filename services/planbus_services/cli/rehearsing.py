"""Runs cases on the embedded engine, under a revision that makes no write."""

import asyncio
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from planbus.client import POLL_SECONDS, Client
from planbus.core.commands import Execute
from planbus.core.facts import Reply
from planbus.core.pack import Pack, Rehearsal
from planbus.core.states import ENDED
from planbus.errors import PlanbusError
from planbus.evals.cases import Case
from planbus.evals.measures import Measure, measure
from planbus.evals.revisions import alone_type, rehearsal_of, with_agents_alone
from planbus.pack.loading import PackFolder
from planbus.service import Service
from planbus.settings import Settings
from planbus.tools.rehearsal import recordings
from planbus.worker.host import Host
from planbus.worker.runs import Run
from planbus_services.agent import SubAgent
from planbus_services.cli.options import complete, open_trail
from planbus_services.cli.output import prints_aside, progress_bar
from planbus_services.hosting.embedded import embedded


class Understudy(SubAgent):
    """An agent that, for a case of its own, gets from the case what a plan would have given it."""

    def __init__(self, host: Host, source: PackFolder, agent: str, cases: dict[str, Case]) -> None:
        super().__init__(host, source, agent)
        self._cases = cases

    async def handle(self, run: Run) -> Reply:
        command, case = run.command, self._cases[run.command.task_id]
        if case.agent and isinstance(command, Execute):
            if command.reconsider:
                raise PlanbusError("an agent alone is judged by its first answer")
            command.objective, command.inputs, command.item = (
                case.objective or command.objective,
                case.inputs,
                case.item,
            )
        return await super().handle(run)


@dataclass(frozen=True)
class Stage:
    source: PackFolder
    concurrency: int
    reads: Rehearsal = "live_reads"
    keep: Path | None = None

    def rehearse(self, cases: Sequence[Case]) -> list[Measure]:
        """A measure for each case, in their order."""
        if self.keep and self.keep.exists() and (self.keep.is_file() or any(self.keep.iterdir())):
            raise PlanbusError(f"{self.keep} is in use; --keep needs a new folder")
        pack, measures = self.source.pack, dict[str, Measure]()
        whole, alone = [case for case in cases if not case.agent], [case for case in cases if case.agent]
        acts = [(pack, whole), (with_agents_alone(pack, {(case.agent, case.task_type) for case in alone}), alone)]
        with (
            tempfile.TemporaryDirectory(prefix="planbus-") as scratch,
            progress_bar(len(cases)) as progress,
            prints_aside(),
        ):
            usual = Settings.from_environment()
            settings = usual.embedded(self.keep or Path(scratch))
            settings.knowledge = usual.knowledge_location  # agents search what `kb add` added
            for revision, chosen in acts:
                if chosen:
                    complete(self._play(settings, revision, chosen, measures, progress))
        return [measures[case.task_id] for case in cases]

    async def _play(
        self,
        settings: Settings,
        pack: Pack,
        cases: list[Case],
        measures: dict[str, Measure],
        progress: Callable[[int], None],
    ) -> None:
        by_id = {case.task_id: case for case in cases}

        def agents(host: Host, source: PackFolder) -> list[Service]:
            recordings(host).update((case.task_id, case.replies) for case in cases)
            return [Understudy(host, source, name, by_id) for name in pack.agents]

        async with embedded(settings, replace(self.source, pack=rehearsal_of(pack, self.reads)), agents) as space:
            client, trail = Client(space), open_trail(settings)
            queued, under_way = cases[::-1], list[str]()
            # Only so many at once, or a case's duration would be its time in the queue.
            while queued or under_way:
                if starting := [queued.pop() for _ in range(min(self.concurrency - len(under_way), len(queued)))]:
                    submitted = await client.submit([(case.task_id, _task_of(case)) for case in starting], 0)
                    for task_id, reason in submitted.refused.items():
                        raise PlanbusError(f"case {task_id!r} was refused: {reason}")
                    under_way += [case.task_id for case in starting]
                await asyncio.sleep(POLL_SECONDS)
                for task_id, listed in trail.find(under_way).items():
                    if listed.state in ENDED:
                        measures[task_id] = measure(trail.entries(listed.uid), alone=bool(by_id[task_id].agent))
                under_way = [task_id for task_id in under_way if task_id not in measures]
                progress(len(measures))
            trail.engine.dispose()


def _task_of(case: Case) -> dict[str, object]:
    return case.as_task(alone_type(case.agent, case.task_type) if case.agent else case.task_type)
