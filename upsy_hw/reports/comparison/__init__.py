"""A comparison of groups, in words and figures."""
