"""The command that opens the console on the embedded default."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, complete, open_pack
from planbus_services.cli.output import note

if TYPE_CHECKING:
    from planbus.pack.loading import PackFolder
    from planbus.settings import Settings

TO_START_WITH = ("disputes", "ads")


def console(
    packs: Annotated[
        list[Path] | None, Argument(metavar="[PACK...]", help="[default: those of the last start, or two examples]")
    ] = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="Where to keep its state. [default: .planbus]")] = None,
    host: Annotated[str | None, Option(help="The address to listen on. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="0 takes any free one. [default: 8700]")] = None,
    as_json: AsJson = False,
) -> None:
    """Run the console, the API and every service in this process. It needs no server."""
    import asyncio
    import json
    import signal

    from planbus.client import Client
    from planbus.outages import patience
    from planbus.settings import EMBEDDED_FILE, Settings, write_private
    from planbus.text import read_json_values
    from planbus_packs import bundled
    from planbus_services.gateway.settings import GatewaySettings
    from planbus_services.hosting.studio import studio

    settings = Settings.from_environment()
    settings = settings.embedded(data or settings.data)
    is_new, last = not (settings.data / EMBEDDED_FILE).exists(), settings.data / "console.json"
    if is_new and (settings.data / "logs").is_dir():
        raise PlanbusError(f"{settings.data} belongs to `planbus up`, which has a console; or name another folder")
    examples = [folder for name, folder in bundled().items() if name in TO_START_WITH] if is_new and not packs else []
    earlier = [Path(folder) for folder in json.loads(last.read_text())["packs"]] if last.exists() else []
    sources = open_editable(packs or examples or earlier, settings)
    chosen = {name: value for name, value in (("host", host), ("port", port)) if value is not None}
    options = GatewaySettings.from_environment().model_copy(update=chosen)
    listener, out = options.listen(), sys.stdout

    async def work() -> None:
        patience.set(float("inf"))
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with studio(settings, sources, options, listener) as gateway:
            write_private(last, json.dumps({"v": 1, "packs": [str(source.folder) for source in sources]}))
            for folder in examples:
                await Client(gateway.space).submit(read_json_values(folder / "samples.jsonl"), 0)
                note(f"Added the example pack {folder.name} and its made-up tasks, in {settings.data / 'packs'}.")
            token, secret = await gateway.site.tokens.owner()
            link = gateway.site.passes.link(gateway.url, token)
            words = f"The console is at {gateway.url}. Ctrl-C stops. Sign in, once and within the hour:\n\n  {link}\n"
            print(json.dumps({"gateway": gateway.url, "token": secret, "link": link}) if as_json else words, file=out)
            out.flush()
            await stop.wait()

    with redirect_stdout(sys.stderr):  # an agent's prints must not mix with what a script reads
        complete(work())


def open_editable(packs: list[Path], settings: "Settings") -> "list[PackFolder]":
    """A bundled pack is served from a copy in the data folder."""
    from planbus_packs import bundled
    from planbus_services.hosting.published import own_copy

    shipped = {folder.resolve() for folder in bundled().values()}
    folders = [open_pack(pack, with_code=False).folder for pack in packs]
    sources = [open_pack(own_copy(folder, settings) if folder in shipped else folder) for folder in folders]
    if len({source.pack.name for source in sources}) < len(sources):
        raise PlanbusError("two of these packs have the same name")
    return sources
