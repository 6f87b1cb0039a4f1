"""A user's own model, from a Python file. Its code runs only in worker processes, which can be stopped."""
