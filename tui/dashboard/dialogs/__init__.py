"""What opens over the dashboard. Each module has a `dialog` that makes its screen."""
