"""Emulated rigs and simulated subjects, which the tests and the benchmarks share."""
