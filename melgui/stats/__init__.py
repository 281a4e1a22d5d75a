"""Survival and ROC statistics on arrays. Knows nothing of melanoma or files."""
