"""One view a file: results in, figures out."""
