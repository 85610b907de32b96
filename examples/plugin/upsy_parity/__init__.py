"""A package that adds a task, an agent, a procedure and an interface to upsy-hw."""
