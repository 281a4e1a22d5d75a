"""The records and their calls, laid out as results. No statistics are made here."""
