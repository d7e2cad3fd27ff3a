"""PyTorch's code generator, of which scripts use only the settings."""

from torch._inductor import config as config
