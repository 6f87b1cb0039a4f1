"""Flags to settings, and settings back to flags."""
