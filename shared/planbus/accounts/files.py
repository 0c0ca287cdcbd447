"""A folder of accounts: each service's credentials, and the rules in the servers' own terms."""

import json
import secrets
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

from planbus.accounts.rights import Account
from planbus.settings import write_private
from planbus.store import prefix_of

REDIS_COMMANDS = "+evalsha +script|load +hget +hgetall +hset +hdel +hincrby +pexpire +unlink +del +info +ping +select"


@dataclass(frozen=True)
class Login:
    account: Account
    file: Path
    variables: dict[str, str]

    @property
    def kafka_password(self) -> str:
        return self.variables["PLANBUS_KAFKA_PASSWORD"]

    def redis_rule(self, space: str) -> str | None:
        """A line of an ACL file, which is also the arguments of ACL SETUSER. It holds only the password's hash."""
        account, prefix = self.account, prefix_of(space)
        if not account.keys:
            return None
        digest = sha256(self.variables["PLANBUS_REDIS_PASSWORD"].encode()).hexdigest()
        keys = [*(f"~{prefix}{key}" for key in account.keys), *(f"%R~{prefix}{key}" for key in account.visible_keys)]
        return f"{account.user} reset on #{digest} {' '.join(keys)} {REDIS_COMMANDS}"


def write_accounts(folder: Path, space: str, accounts: list[Account]) -> list[Login]:
    """Passwords that the folder holds already are kept, so running services stay signed in."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    logins = [_login(folder / f"{account.service}.env", account) for account in accounts]
    rules = (login.redis_rule(space) for login in logins)
    write_private(folder / "redis.acl", "".join(f"user {rule}\n" for rule in rules if rule))
    grants = ({"principal": f"User:{account.user}", **asdict(g)} for account in accounts for g in account.grants)
    write_private(folder / "kafka-acls.jsonl", "".join(f"{json.dumps(grant)}\n" for grant in grants))
    return logins


def read_login(file: Path) -> dict[str, str]:
    return dict(line.split("=", 1) for line in file.read_text().splitlines() if "=" in line)


def _login(file: Path, account: Account) -> Login:
    variables = read_login(file) if file.exists() else {}
    for server in ("KAFKA", "REDIS") if account.keys else ("KAFKA",):
        variables[f"PLANBUS_{server}_USERNAME"] = account.user
        variables.setdefault(f"PLANBUS_{server}_PASSWORD", secrets.token_hex(24))
    write_private(file, "".join(f"{name}={value}\n" for name, value in variables.items()))
    return Login(account, file, variables)
