"""Watching and steering sessions as they run."""
