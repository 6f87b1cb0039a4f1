"""Plots that several views, and the commands, share."""
