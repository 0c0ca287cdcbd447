"""TLS and SASL for every connection to Kafka."""

from ssl import SSLError, create_default_context
from typing import Any

from faststream.security import BaseSecurity, SASLPlaintext, SASLScram256, SASLScram512

from planbus.errors import PlanbusError
from planbus.settings import Settings

MECHANISMS = {"SCRAM-SHA-512": SASLScram512, "SCRAM-SHA-256": SASLScram256, "PLAIN": SASLPlaintext}


def security_for(settings: Settings) -> BaseSecurity:
    """Credentials travel under TLS unless PLANBUS_KAFKA_TLS says otherwise."""
    tls: dict[str, Any] = {"use_ssl": False}
    if settings.kafka_tls is not False:
        try:
            context = create_default_context(cafile=settings.kafka_ca_file)
            if settings.kafka_cert_file:
                context.load_cert_chain(settings.kafka_cert_file)
        except SSLError as error:
            raise PlanbusError(
                f"PLANBUS_KAFKA_CA_FILE must hold PEM certificates, and _CERT_FILE one with its key ({error})"
            ) from None
        tls = {"use_ssl": True, "ssl_context": context}
    if not settings.kafka_username:
        return BaseSecurity(**tls)
    if not settings.kafka_password:
        raise PlanbusError("PLANBUS_KAFKA_USERNAME is set, and PLANBUS_KAFKA_PASSWORD is not")
    mechanism = MECHANISMS[settings.kafka_mechanism]
    return mechanism(settings.kafka_username, settings.kafka_password.get_secret_value(), **tls)
