"""A model as a scikit-learn script."""
