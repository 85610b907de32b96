"""Conformance suites, for the authors of tasks and adapters to run with pytest."""
