"""Finding what would make the validated error lower than the error on new rows."""
