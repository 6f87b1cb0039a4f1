"""Drawing figures."""
