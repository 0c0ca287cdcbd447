"""The `planbus` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import logging
import os
import sys
import threading
from collections.abc import Callable
from typing import Annotated

import typer

from planbus.errors import PlanbusError
from planbus_services.cli import (
    accounts,
    actions,
    audit,
    authoring,
    canary,
    console,
    dates,
    deploy,
    evaluating,
    knowledge,
    letters,
    looking,
    memory,
    reviewing,
    running,
    tokens,
    tools,
    usage,
)
from planbus_services.cli.output import complain

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Write and try packs": [
        running.demo,
        authoring.init,
        authoring.check,
        running.run,
        authoring.playbook,
        reviewing.review,
        dates.dates,
        deploy.schema,
    ],
    "Run the services": [
        console.console,
        running.up,
        running.serve,
        authoring.apply,
        running.submit,
        accounts.accounts,
        deploy.deploy,
    ],
    "Look at tasks": [looking.tasks, looking.show, looking.why, looking.status, usage.usage],
    "Act on tasks": [actions.approve, actions.reject, actions.edit, actions.resolve, actions.retry, actions.cancel],
}

app = typer.Typer(
    help="Plan-mode multi-agent work as event-driven services on Kafka.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(knowledge.app, name="kb", rich_help_panel="Write and try packs")
app.add_typer(tools.app, name="tools", rich_help_panel="Write and try packs")
app.add_typer(tokens.app, name="tokens", rich_help_panel="Run the services")
app.add_typer(letters.app, name="dead-letters", rich_help_panel="Act on tasks")
app.add_typer(memory.app, name="memory", rich_help_panel="Act on tasks")
app.add_typer(audit.app, name="audit", rich_help_panel="Look at tasks")
app.add_typer(evaluating.app, name="eval", rich_help_panel="Test and release changes")
app.add_typer(canary.app, name="canary", rich_help_panel="Test and release changes")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"planbus {version('planbus')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    logging.basicConfig(format="planbus: %(message)s")
    if debug := os.environ.get("PLANBUS_DEBUG"):
        logging.getLogger("planbus").setLevel(logging.INFO)
    # These log each retry as an error. planbus says itself what it waits for.
    for noisy in ("aiokafka", "asyncio"):
        logging.getLogger(noisy).setLevel(logging.INFO if debug else logging.CRITICAL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that cannot show a task's text
    status: object = 1
    try:
        app(prog_name="planbus")
    except PlanbusError as error:
        complain(str(error))
    except OSError as error:
        if error.filename is None:
            raise
        complain(f"cannot use {error.filename}: {error.strerror}")
    except SystemExit as leaving:
        status = leaving.code
    # An agent's thread that hangs past its timeout must not keep the process from ending.
    watchdog = threading.Timer(2, os._exit, [status if isinstance(status, int) else 0])
    watchdog.daemon = True
    watchdog.start()
    sys.exit(status if isinstance(status, int) else 0)
