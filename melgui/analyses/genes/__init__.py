"""Models and comparisons of gene expression."""
