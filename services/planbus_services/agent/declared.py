"""The sub-agents that need no code and no model: a retrieval, a tool call and an expression."""

from planbus.core.expressions import expression, fill, spell
from planbus.core.limits import clip
from planbus.core.plans import Result
from planbus.errors import PlanbusError, ToolError
from planbus_services.agent.results import DONE, checked
from planbus_services.agent.work import Work

FOUND, NOTHING, REFUSED = "found", "nothing", "refused"


async def run_retrieval(work: Work) -> Result:
    hits = await work.search_all(work.query)
    evidence = [clip(f"{hit.heading or hit.document}: {hit.text}", 500) for hit in hits]
    return checked(Result(FOUND if hits else NOTHING, 1.0, evidence, output={"passages": hits}), "the search")


async def run_tool(work: Work) -> Result:
    """A back end's no is a result, which later subtasks can test. Malformed arguments are a failure."""
    name, toolbox = str(work.agent.tool), work.toolbox
    tool = work.run.pack.tools[name]
    if work.agent.arguments is None:
        declared = tool.parameters.get("properties", {}).keys() - tool.bind.keys()
        given = {key: value for key, value in work.command.data.items() if key in declared}
    else:
        given = fill(work.agent.arguments, work.scope)
    arguments = {key: value for key, value in given.items() if value is not None}
    try:
        toolbox.check(name, arguments)
    except ToolError as error:
        raise PlanbusError(f"the call to {name} is malformed: {error}") from None
    try:
        reply = await toolbox.call(name, arguments)
    except ToolError as error:
        return Result(REFUSED, 1.0, reason=str(error), output={"text": str(error)})
    return Result(DONE, 1.0, output=toolbox.output(name, reply))


async def run_expression(work: Work) -> Result:
    value = expression(str(work.agent.expression)).value(work.scope)
    if isinstance(value, dict) and "conclusion" in value:
        return checked({"confidence": 1.0} | value, "the expression")
    result = checked(Result(DONE, 1.0, output={"value": value}), "the expression")
    if not isinstance(value, dict | list):
        result.conclusion = clip(spell([result.output["value"]]), 1000)
    return result
