"""Creates the accounts on Kafka and Redis. The settings are an administrator's."""

from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

from confluent_kafka import KafkaException, admin
from redis import RedisError

from planbus.accounts.files import Login
from planbus.accounts.rights import Grant
from planbus.errors import PlanbusError
from planbus.settings import Settings
from planbus.store.redis import connect

PATIENCE_SECONDS = 20
SCRAM_ITERATIONS = 4096


def apply_to_kafka(settings: Settings, logins: list[Login]) -> None:
    """aiokafka has no calls for users or ACLs, so this goes through confluent-kafka."""
    client = admin.AdminClient(_connection(settings))
    mechanism = admin.ScramMechanism.SCRAM_SHA_256 if "256" in settings.kafka_mechanism else None
    scram = admin.ScramCredentialInfo(mechanism or admin.ScramMechanism.SCRAM_SHA_512, SCRAM_ITERATIONS)
    users: list[Any] = [
        admin.UserScramCredentialUpsertion(x.account.user, scram, x.kafka_password.encode()) for x in logins
    ]
    bindings = [_binding(x.account.user, grant) for x in logins for grant in dict.fromkeys(x.account.grants)]
    # The rights first: a broker with no authorizer refuses them, and would let any user do anything.
    _finish(client.create_acls(bindings, request_timeout=PATIENCE_SECONDS).values())
    _finish(client.alter_user_scram_credentials(users, request_timeout=PATIENCE_SECONDS).values())


def _finish(requests: Iterable[Future[Any]]) -> None:
    try:
        for request in requests:
            request.result()
    except KafkaException as error:
        raise PlanbusError(
            f"Kafka would not set up the accounts ({error.args[0].str()}); "
            "it needs an authorizer, and an administrator in PLANBUS_KAFKA_USERNAME"
        ) from None


def _binding(user: str, grant: Grant) -> admin.AclBinding:
    pattern = "PREFIXED" if grant.prefixed else "LITERAL"
    return admin.AclBinding(grant.resource, grant.name, pattern, f"User:{user}", "*", grant.operation, "ALLOW")


def _connection(settings: Settings) -> dict[str, Any]:
    transport = "SSL" if settings.secures_kafka and settings.kafka_tls is not False else "PLAINTEXT"
    password = settings.kafka_password
    connection = {
        "bootstrap.servers": settings.kafka,
        "security.protocol": f"SASL_{transport}" if settings.kafka_username else transport,
        "sasl.mechanism": settings.kafka_username and settings.kafka_mechanism,
        "sasl.username": settings.kafka_username,
        "sasl.password": password and password.get_secret_value(),
        "ssl.ca.location": settings.kafka_ca_file,
        "ssl.certificate.location": settings.kafka_cert_file,
        "ssl.key.location": settings.kafka_cert_file,
    }
    return {name: str(value) for name, value in connection.items() if value}


async def apply_to_redis(settings: Settings, logins: list[Login]) -> bool:
    """Gives whether the users will outlast a restart, which they do where Redis has an ACL file."""
    async with connect(settings) as redis:
        try:
            for rule in filter(None, (login.redis_rule(settings.space) for login in logins)):
                await redis.execute_command("ACL", "SETUSER", *rule.split())  # type: ignore[no-untyped-call]
            if saves := bool((await redis.config_get("aclfile"))["aclfile"]):
                await redis.acl_save()
        except RedisError as error:
            raise PlanbusError(
                f"Redis would not set up the accounts ({error}); it needs version 7 and an administrator"
            ) from None
    return saves
