"""Charts as data, which any renderer can draw."""
