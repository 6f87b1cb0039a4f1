"""What is being studied and shown, as frozen values."""
