"""Other people's files in, and exports out."""
