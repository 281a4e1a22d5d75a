"""MelGUI: from a pathology lab's files to melanoma scores, curves and reports."""

__version__ = "0.2.0"
