"""From a row's features to the terms that a model sees."""
