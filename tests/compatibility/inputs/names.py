"""Prints the public names of each module or class that is named in the arguments."""

import json
import pkgutil
import sys
import types


def list_names(holder):
    # A module's imports from Python's library are in dir() too, and are no promise.
    imported = {
        name
        for name, value in vars(holder).items()
        if isinstance(holder, types.ModuleType)
        and isinstance(value, type | types.FunctionType | types.ModuleType)
        and getattr(value, "__module__", value.__name__).partition(".")[0]
        in sys.stdlib_module_names
    }
    return [name for name in dir(holder) if not name.startswith("_") and name not in imported]


print(json.dumps({path: list_names(pkgutil.resolve_name(path)) for path in sys.argv[1:]}))
