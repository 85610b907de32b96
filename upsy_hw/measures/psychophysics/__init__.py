"""Fits to how answers follow a stimulus."""
