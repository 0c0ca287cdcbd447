import pytest

from planbus.errors import PlanbusError
from planbus.settings import Settings
from tests.support.commands import planbus


@pytest.mark.parametrize(
    ("name", "bad", "good"),
    [
        ("KAFKA", "localhost:abc", "a.example:9092, [::1]:9093,b"),
        ("REDIS", "ftp://user:hunter2@x", "rediss://user:hunter2@x:6380?ssl_ca_certs=ca.pem"),
        ("DATABASE", "db.example.com:5432/planbus", "postgresql://user:hunter2@db/planbus"),
    ],
)
def test_a_bad_address_is_named_and_not_shown(monkeypatch, name, bad, good):
    monkeypatch.setenv(f"PLANBUS_{name}", bad)
    with pytest.raises(PlanbusError, match=f"PLANBUS_{name}: it must be") as refused:
        Settings.from_environment()
    assert bad not in str(refused.value)
    monkeypatch.setenv(f"PLANBUS_{name}", good)
    assert getattr(Settings.from_environment(), name.lower()) == good


def test_a_file_in_place_of_a_folder_is_named(tmp_path):
    (file := tmp_path / "file").touch()
    said = planbus("demo", "--data", file, status=1).stderr
    assert "cannot use" in said
    assert "Traceback" not in said
