"""Negations as English sentences. `sentences` is the module to call."""
