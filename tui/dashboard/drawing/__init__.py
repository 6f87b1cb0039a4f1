"""A frame as cells."""
