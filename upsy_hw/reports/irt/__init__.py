"""A fit of item response theory, in words and figures."""
