"""Classifiers on ratios of miRNAs."""
