"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from planbus.errors import PlanbusError


@contextmanager
def extra(name: str, purpose: str) -> Iterator[None]:
    """Around the import of what an extra installs."""
    try:
        yield
    except ModuleNotFoundError:
        raise PlanbusError(f'{purpose} needs an extra: in the planbus folder, run pip install ".[{name}]"') from None
