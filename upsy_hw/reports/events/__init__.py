"""Plots of events: rasters, cumulative records, and learning across days."""

from upsy_hw.reports.events.page import report_figures

__all__ = ["report_figures"]
