"""One session from its options to its record: resolve, run and replay."""
