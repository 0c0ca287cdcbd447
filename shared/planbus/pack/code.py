"""Finds the functions that a pack names, as `module:function`."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from planbus.core.codec import short_hash
from planbus.errors import PlanbusError


def load_function(folder: Path, reference: str) -> Callable[..., Any]:
    module_name, _, name = reference.partition(":")
    try:
        function: Callable[..., Any] = getattr(importlib.import_module(_importable(folder, module_name)), name)
    except Exception as error:
        raise PlanbusError(f"cannot load {reference}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise PlanbusError(f"{reference} is not a function")
    return function


def _importable(folder: Path, module_name: str) -> str:
    """A folder with `__init__.py` is a package of its own, whose modules import each other relatively.

    In any other, they use their plain names, and only one whose name is taken gets a private package.
    """
    is_package = (folder / "__init__.py").is_file()
    if not is_package and str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()
    top = module_name.partition(".")[0]
    if not (folder / f"{top}.py").is_file() and not (folder / top).is_dir():
        return module_name
    found = None if is_package else importlib.util.find_spec(top)
    places = [found.origin, *(found.submodule_search_locations or ())] if found else []
    if any(place and Path(place).parent == folder for place in places):
        return module_name
    package = f"planbus_pack_{short_hash(bytes(folder))}"
    if package not in sys.modules:
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[package] = importlib.util.module_from_spec(spec)
    return f"{package}.{module_name}"
