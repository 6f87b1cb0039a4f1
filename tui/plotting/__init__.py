"""Figures described as data, and the code that turns them into cells."""
