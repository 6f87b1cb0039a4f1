"""The dashboard and the commands."""
