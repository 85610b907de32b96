"""Training in stages, from the first reward to the test."""
