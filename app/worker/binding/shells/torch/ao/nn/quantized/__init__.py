"""Layers with quantized weights. Only those in `dynamic` exist here."""
