"""Work in the background, and how views ask for it."""
