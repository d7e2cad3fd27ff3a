"""Layers for models that were made smaller."""
