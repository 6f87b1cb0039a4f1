"""Figures as terminal cells."""
