"""Kafka and Redis as production has them: behind TLS, with passwords and ACLs."""

import ipaddress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from redis import Redis

from planbus import servers
from planbus.servers import _kafka

ADMIN_PASSWORD = "administrator-password"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """One PEM file with a key, and a certificate for 127.0.0.1 that is its own authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "planbus test")])
    made = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path_factory.mktemp("tls") / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + made.public_bytes(pem))
    return path


@pytest.fixture(scope="module")
def secured(tmp_path_factory, certificate):
    """An administrator's environment."""
    spec, kafka_port, redis_port = _kafka._spec(tmp_path_factory.mktemp("kafka")), *(servers.free_port() for _ in "ab")
    settings = _kafka._settings(1, [spec])
    # The plain listener stays for the broker's own traffic.
    settings |= {
        name: f"{settings[name]},SASL_SSL://127.0.0.1:{kafka_port}" for name in ("listeners", "advertised.listeners")
    }
    settings |= {
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:admin",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512,PLAIN",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'org.apache.kafka.common.security.plain.PlainLoginModule required user_admin="{ADMIN_PASSWORD}";'
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificate,
    }
    redis = servers.redis(tmp_path_factory.mktemp("redis"))
    with servers.running(_kafka._NativeKafka(spec, settings, _kafka._QUICK_COMPILER), redis):
        with Redis.from_url(redis.address) as client:
            client.config_set("tls-cert-file", str(certificate), "tls-key-file", str(certificate))
            client.config_set("tls-auth-clients", "no", "tls-port", redis_port)
            client.acl_setuser("admin", enabled=True, passwords=[f"+{ADMIN_PASSWORD}"], keys=["*"], commands=["+@all"])
        yield {
            "PLANBUS_KAFKA": f"127.0.0.1:{kafka_port}",
            "PLANBUS_KAFKA_CA_FILE": str(certificate),
            "PLANBUS_KAFKA_MECHANISM": "PLAIN",
            "PLANBUS_KAFKA_USERNAME": "admin",
            "PLANBUS_KAFKA_PASSWORD": ADMIN_PASSWORD,
            "PLANBUS_REDIS": f"rediss://127.0.0.1:{redis_port}?ssl_ca_certs={certificate}",
            "PLANBUS_REDIS_USERNAME": "admin",
            "PLANBUS_REDIS_PASSWORD": ADMIN_PASSWORD,
        }
