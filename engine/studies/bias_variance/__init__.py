"""The error as bias, variance and noise."""
