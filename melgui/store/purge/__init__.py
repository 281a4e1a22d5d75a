"""Erasing a removed file's data for good."""
