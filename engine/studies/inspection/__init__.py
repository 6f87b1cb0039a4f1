"""What there is to see of one model: its shape, its misses and the features that it uses."""
