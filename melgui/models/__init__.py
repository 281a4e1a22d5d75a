"""Frozen models: their file format, and scoring."""
