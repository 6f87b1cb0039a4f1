"""Sliders and keys."""
