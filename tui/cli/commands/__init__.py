"""One command a file, each with a `run` that takes the flags that were given."""
