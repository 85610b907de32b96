"""Rigs' own logs, a file for each format. Nothing in a log is ever evaluated."""
