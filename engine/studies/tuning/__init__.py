"""Choosing among the families."""
