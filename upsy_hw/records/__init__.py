"""The session folder, and the tables that are read from it."""
