"""Compares the built-in scenarios with published measurements."""
