"""Commands that print what other systems take: manifests, and schemas."""

import io
import os
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, open_pack
from planbus_services.cli.output import print_json


class Target(StrEnum):
    kubernetes = "kubernetes"
    compose = "compose"


class Subject(StrEnum):
    task = "task"
    outcome = "outcome"
    pack = "pack"
    asyncapi = "asyncapi"


def deploy(
    packs: Annotated[list[Path], Argument(metavar="PACK...", help="Every pack of the space.")],
    to: Annotated[Target, Option(help="What will run it.")] = Target.kubernetes,
    image: Annotated[str, Option(help="For Kubernetes, it holds your packs at /packs/FOLDER.")] = "planbus",
    prometheus: Annotated[str | None, Option(metavar="URL", help="Add a KEDA scaler to each worker.")] = None,
    min_replicas: Annotated[int, Option(min=0, help="Of each worker that has a scaler.")] = 1,
    secrets: Annotated[
        Path | None, Option(metavar="DIR", help="Print the Secrets instead: these accounts, and the variables.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print a deployment with one service for each agent, which gets only its own secrets."""
    from planbus.deploying import compose, kubernetes
    from planbus.settings import Settings
    from planbus_packs import bundled

    settings, sources = Settings.from_environment(), [open_pack(pack, with_code=False) for pack in packs]
    shipped = {folder.resolve() for folder in bundled().values()}
    places = {f"/{'bundled' if s.folder in shipped else 'packs'}/{s.folder.name}": s for s in sources}
    placed = {place: source.pack for place, source in places.items()}
    if len({pack.name for pack in placed.values()}) < len(sources):
        raise PlanbusError("two of these packs have the same name, or their folders have")
    if image.split() != [image]:
        raise PlanbusError("--image takes an image's name, such as registry.example.com/returns:1")
    if min_replicas > settings.partitions:
        raise PlanbusError(f"--min-replicas is over PLANBUS_PARTITIONS ({settings.partitions}), the most that get work")
    if prometheus and not prometheus.startswith(("http://", "https://")):
        raise PlanbusError("--prometheus takes a URL, such as http://prometheus.monitoring:9090")
    if to is Target.compose and (prometheus or secrets):
        raise PlanbusError("--prometheus and --secrets are for Kubernetes")
    if to is Target.compose:
        mounts = {place: source.folder for place, source in places.items() if source.folder not in shipped}
        _print([compose.compose_file(placed, settings, image, mounts)], as_json)
    elif secrets:
        _print(list(kubernetes.secrets(placed, secrets, os.environ)), as_json)
    else:
        _print(kubernetes.Manifests(placed, settings, image, prometheus, min_replicas).objects(), as_json)


def schema(
    subject: Annotated[Subject, Argument(help="JSON Schema for the first three; AsyncAPI for the topics.")],
    packs: Annotated[list[Path] | None, Argument(metavar="[PACK...]", help="Also list their agents' topics.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the schema of a task, an outcome, a pack or the topics."""
    import json

    from planbus.contract import asyncapi, schemas
    from planbus.settings import Settings

    if subject is Subject.asyncapi:
        known = [open_pack(pack, with_code=False).pack for pack in packs or ()]
        document = asyncapi.document(Settings.from_environment(), known)
    elif packs:
        raise PlanbusError("only `planbus schema asyncapi` takes packs")
    else:
        document = schemas.published(subject)
    print(json.dumps(document, indent=None if as_json else 2))


def _print(documents: Iterable[Any], as_json: bool) -> None:
    if as_json:
        print_json(documents)
        return
    from ruamel.yaml import YAML

    yaml = YAML(typ="safe", pure=True)
    # Kubernetes reads YAML 1.1, in which a bare `no` or `on` is not text.
    yaml.version, yaml.width, yaml.sort_base_mapping_type_on_output = (1, 1), 1000, False  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.representer.ignore_aliases = lambda _: True
    for document in documents:
        yaml.dump(document, text := io.StringIO())
        print(text.getvalue().removeprefix("%YAML 1.1\n"), end="")
