"""Figure descriptions drawn with pyqtgraph."""
