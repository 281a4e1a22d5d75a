"""The Data page's panel for each kind of data."""
