"""Sliders, and the panel that groups them."""
