"""Rig files, boards and their wiring, and whether a rig can give a task."""
