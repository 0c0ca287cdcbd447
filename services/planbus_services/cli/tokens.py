"""Commands for the gateway's tokens."""

import getpass
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option, Typer

from planbus_services.cli.options import AsJson, Data, complete, find_system
from planbus_services.cli.output import note, print_json, print_table, say

if TYPE_CHECKING:
    from planbus.tokens import Tokens

T = TypeVar("T")

app = Typer(help="Who may use the gateway and the console.", no_args_is_help=True)


def _with_tokens(data: Path | None, use: "Callable[[Tokens], Awaitable[T]]") -> T:
    from planbus.space import open_space
    from planbus.tokens import Tokens

    settings = find_system(data)

    async def work() -> T:
        async with open_space(settings) as space:
            return await use(await Tokens.open(space))

    return complete(work())


@app.command()
def create(
    name: Annotated[str, Argument(help="The person or system that will hold it. History shows this name.")],
    role: Annotated[list[str], Option(help="submitter, approver, auditor, editor or admin. Repeat it for more.")],
    days: Annotated[float | None, Option(min=0.001, max=36500, help="How long it lasts. [default: for ever]")] = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Make a token, and print it this once."""
    roles = [part.strip().lower() for item in role for part in item.split(",")]
    token, secret = _with_tokens(data, lambda tokens: tokens.create(name, roles, getpass.getuser(), days))
    if as_json:
        print_json([token.shown() | {"token": secret}])
    else:
        say(secret)
        note(f"Made token {token.id} for {token.name}. Only its hash is kept, so save it now.")


@app.command("list")
def list_(data: Data = None, as_json: AsJson = False) -> None:
    """List the space's tokens."""

    async def read(tokens: "Tokens") -> "Tokens":
        return tokens

    rows = [token.shown() for token in _with_tokens(data, read).known.values()]
    if as_json:
        print_json(rows)
    else:
        print_table(
            ("id", "name", "roles", "state", "created", "expires"),
            ((r["id"], r["name"], ",".join(r["roles"]), r["state"], r["created_at"], r["expires_at"]) for r in rows),
        )


@app.command()
def revoke(
    token: Annotated[str, Argument(metavar="ID", help="Its ID, or its name.")],
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """End a token, with its cookies, streams and visitors' tokens, on every replica."""
    revoked = _with_tokens(data, lambda tokens: tokens.revoke(token))
    if as_json:
        print_json([revoked.shown()])
    else:
        say(f"Revoked token {revoked.id} of {revoked.name}.")
