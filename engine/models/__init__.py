"""Model families. Each is a frozen value whose `fit` returns a new predictor."""
