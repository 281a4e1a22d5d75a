"""A study: an unchanging snapshot, and the changes that lead to the next one."""
