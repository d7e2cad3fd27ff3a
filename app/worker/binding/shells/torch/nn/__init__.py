"""Layers, their containers and their parameters."""

from torch._lazy import offer
from torch.nn.modules import NAMES_BY_FILE

__all__ = ["functional", "init", "utils"]

offer(__name__, {"parameter": "Parameter Buffer UninitializedParameter UninitializedBuffer"})
offer(__name__, {"parallel": "DataParallel"})
offer(__name__, NAMES_BY_FILE, inside="torch.nn.modules")
