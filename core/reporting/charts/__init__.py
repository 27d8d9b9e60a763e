"""Plots as plain data, which the window draws with pyqtgraph and the report as SVG."""
