"""A callable given to the API, as the value of the parameter `function`."""

import hashlib
import inspect
import secrets
import sys
import sysconfig
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from eyeline.core.estimators.own.function.used_files import used_files
from eyeline.core.estimators.parameters import Attached
from eyeline.core.files.stamps import fingerprint

_registering = threading.Lock()  # cloudpickle's list of modules is global


class AttachedCallable(Attached):
    """Its text is the callable's name, and after # a digest of its code and of the values that it holds."""

    pickled = b""
    function: Callable[..., object] | None = None  # only one that cannot be pickled


def attached(function: Callable[..., object]) -> AttachedCallable:
    inner: Any = function
    while isinstance(inner, partial):
        inner = inner.func
    name, module = getattr(inner, "__name__", type(inner).__name__).strip("<>"), _own_module(inner)
    try:
        pickled = _pickled(function, module)
    except Exception:  # pickling raises errors of many kinds
        # Nothing tells whether it is the same as an earlier one, so it gets a run of its own.
        value = AttachedCallable(f"{name}#{secrets.token_hex(6)}")
        value.function, value.is_portable = function, False
        return value
    digest = hashlib.sha256(pickled)
    if module and module.__file__:
        for file in used_files(Path(module.__file__)):
            digest.update(str(fingerprint(file)).encode())
    value = AttachedCallable(f"{name}#{digest.hexdigest()[:12]}")
    value.pickled = pickled
    return value


def _own_module(function: object) -> ModuleType | None:
    """The module that defines it, unless that is an installed one."""
    module = inspect.getmodule(function)
    file = getattr(module, "__file__", None)
    is_installed = not file or "-packages" in file or file.startswith(sysconfig.get_path("stdlib"))
    return None if is_installed else module


def _pickled(function: object, module: ModuleType | None) -> bytes:
    """With its code and the globals that it reads as they now are, since a worker may not have its module."""
    with _registering:
        is_ours = (
            module
            and sys.modules.get(module.__name__) is module
            and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
        )
        if is_ours:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(function))
        finally:
            if is_ours:
                with suppress(ValueError):
                    cloudpickle.unregister_pickle_by_value(module)
