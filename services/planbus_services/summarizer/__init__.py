"""The summarizer: rolls new results into a digest, which the planner reads in their place.

Failures, conflicts and the tally of conclusions never pass through here: the machine hands those to the planner itself.
"""

from planbus.core.commands import Summarize
from planbus.core.facts import Finished, Reply
from planbus.core.limits import clip
from planbus.core.pack import ModelRole, Pack
from planbus.core.plans import Result
from planbus.models.asking import ask
from planbus.models.chat import Chat
from planbus.models.results import RESULT_FORMAT, check_result, result_schema
from planbus.worker.roles import RoleWorker, given
from planbus.worker.runs import Run

PROMPT = (
    "You keep a rolling digest of sub-agents' results. Merge the new results into the digest so far. "
    "The conclusion is the digest, in at most 200 words: what was found, and every disagreement. "
    f"The evidence is the key figures, exactly as given, with their subtask IDs. {RESULT_FORMAT}"
)


class Summarizer(RoleWorker):
    name = "summarizer"
    takes = (Summarize,)

    def role(self, pack: Pack) -> ModelRole | None:
        return pack.summarizer

    async def handle(self, run: Run) -> Reply:
        command, role = run.command, run.pack.summarizer
        assert isinstance(command, Summarize)
        if role is None:
            return run.reply(Finished, result=digest_by_rule(command))
        request = given({"goal": command.goal, "digest": command.digest, "new_results": command.results})
        chat = Chat(run, role.model, f"{PROMPT}\n{role.prompt}".rstrip(), request)
        return run.reply(
            Finished, result=await ask(chat, Result, result_schema(), lambda result: check_result(result, 0))
        )


def digest_by_rule(command: Summarize) -> Result:
    """With no model: one line for each result, with its conclusion, first evidence and figures."""
    lines = list(command.digest.evidence) if command.digest else []
    for name, result in command.results.items():
        figures = [f"{key}={value}" for key, value in result.output.items() if isinstance(value, int | float)]
        details = "; ".join([*(clip(line, 120) for line in result.evidence[:1]), *figures[:8]])
        lines.append(clip(f"{name}: {clip(result.conclusion, 160)} ({result.confidence:g}) {details}".rstrip(), 500))
    return Result(f"{len(lines)} results, one a line", 1.0, lines)
