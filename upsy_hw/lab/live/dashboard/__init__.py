"""`upsy watch`: a live page of every running session. No session depends on it."""
