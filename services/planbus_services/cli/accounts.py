"""The command that gives each service its own account."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from planbus.errors import PlanbusError
from planbus.extras import extra
from planbus_services.cli.options import AsJson, complete, open_pack
from planbus_services.cli.output import complain, print_json, print_table


def accounts(
    packs: Annotated[list[Path], Argument(metavar="PACK...", help="Every pack of the space.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to keep the credentials and the rules.")],
    apply: Annotated[bool, Option("--apply", help="Also create them on PLANBUS_KAFKA and PLANBUS_REDIS.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a Kafka and Redis account for each service, with only the rights that it needs."""
    from planbus.accounts import rights
    from planbus.accounts.files import write_accounts
    from planbus.settings import Settings

    settings = Settings.from_environment()
    if apply and not (settings.kafka and settings.redis):
        raise PlanbusError("--apply needs PLANBUS_KAFKA and PLANBUS_REDIS, with an administrator's credentials")
    wanted = rights.accounts(settings.space, [open_pack(path, with_code=False).pack for path in packs])
    logins = write_accounts(out, settings.space, list(wanted))
    if apply:
        with extra("admin", "--apply"):
            from planbus.accounts.applying import apply_to_kafka, apply_to_redis
        apply_to_kafka(settings, logins)
        if not complete(apply_to_redis(settings, logins)):
            complain(f"Redis has no aclfile, and will forget its users when it restarts; give it {out / 'redis.acl'}")
    rows = [{"service": x.account.service, "user": x.account.user, "file": str(x.file)} for x in logins]
    if as_json:
        print_json(rows)
    else:
        print_table(("service", "user", "credentials"), (tuple(row.values()) for row in rows))
