"""The real terminal: its input, and output that suits a slow link."""
