"""Calls that once crashed, hung or had undefined behaviour. Each must return or raise."""
