"""Questions asked of a model. Each study yields better and better answers."""
