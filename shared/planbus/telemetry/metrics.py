"""Every metric. Counters are kept as things happen, and gauges are worked out only when they are scraped."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600)
SERVICE = ("space", "service")
DEPENDENCY = (*SERVICE, "dependency")
TASK_TYPE = ("space", "task_type")

COMMANDS = Counter("planbus_commands", "Commands that ended, by how.", (*SERVICE, "result"))
COMMAND_SECONDS = Histogram("planbus_command_seconds", "From a command's start to its end.", SERVICE, buckets=SECONDS)
RETRIES = Counter("planbus_retries", "Commands that were issued again after a failure.", SERVICE)
CALLS = Counter("planbus_calls", "Model calls, tool calls and lookups, by how they ended.", (*DEPENDENCY, "status"))
CALL_SECONDS = Histogram("planbus_call_seconds", "From a call's start to its end.", DEPENDENCY, buckets=SECONDS)
TOKENS = Counter("planbus_tokens", "Tokens, as the model's server counted them.", (*DEPENDENCY, "type"))
COST = Counter("planbus_cost", "The cost of model calls, at the pack's prices.", DEPENDENCY)
TASKS = Counter("planbus_tasks", "Tasks that ended.", (*TASK_TYPE, "state"))
TASK_SECONDS = Histogram(
    "planbus_task_seconds", "From a task's acceptance to its end.", TASK_TYPE, buckets=(*SECONDS, 3600, 86400)
)
REQUESTS = Counter("planbus_requests", "The gateway's requests.", ("space", "route", "status"))
REQUEST_SECONDS = Histogram(
    "planbus_request_seconds", "From a request to the start of its reply.", ("space", "route"), buckets=SECONDS
)

GAUGES: list[Gauge] = []
"""Cleared before each scrape, so that none outlives what it describes."""


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    GAUGES.append(Gauge(f"planbus_{name}", meaning, labels))
    return GAUGES[-1]


STUCK = _gauge("stuck", "1 if this replica has stopped fetching or committing.", *SERVICE)
CPU_SECONDS = _gauge("cpu_seconds_total", "The CPU time of this replica's process.", *SERVICE)
IN_FLIGHT = _gauge("in_flight", "Commands that this replica is running.", *SERVICE)
CAPACITY = _gauge("capacity", "How many commands this replica runs at once.", *SERVICE)
DEPENDENCY_UP = _gauge("dependency_up", "0 if too many recent calls failed or were slow.", *DEPENDENCY)
CALLS_IN_FLIGHT = _gauge("calls_in_flight", "Calls that await their reply.", *DEPENDENCY)
CALLS_QUEUED = _gauge("calls_queued", "Calls that wait for the dependency's own limits.", *DEPENDENCY)
OPEN_TASKS = _gauge("open_tasks", "Tasks that have not ended.", "space", "state")
TICKETS = _gauge("tickets", "Tickets that wait for a person.", *SERVICE, "kind")
TICKET_SECONDS = _gauge("ticket_wait_seconds", "The longest that a task with a ticket has stood still.", "space")
BACKLOG = _gauge("backlog", "Records that no replica has taken.", *SERVICE)
BACKLOG_SECONDS = _gauge("backlog_age_seconds", "The age of the oldest of those.", *SERVICE)
DEAD_LETTERS = _gauge("dead_letters_total", "Records that were ever refused.", "space")
