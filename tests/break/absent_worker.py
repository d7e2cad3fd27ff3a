"""Stands in for the modules that the worker gives the shells, which test-hostile.c has not."""

import sys
from importlib.machinery import ModuleSpec


class Finder:
    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self) if name.startswith("_stridescope_") else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        module.__getattr__ = lambda name: lambda *args: None


sys.meta_path.append(Finder())
