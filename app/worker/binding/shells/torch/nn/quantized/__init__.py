"""The older name of torch.ao.nn.quantized."""

from torch.ao.nn.quantized import DeQuantize, Quantize

__all__ = ["DeQuantize", "Quantize"]
