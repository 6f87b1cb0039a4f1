"""Numbers only: data, models and studies."""
