"""No code is generated, so a script may set anything here and changes nothing."""

from types import SimpleNamespace

coordinate_descent_tuning = max_autotune = False
triton = SimpleNamespace()
