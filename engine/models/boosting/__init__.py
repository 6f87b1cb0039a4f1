"""Gradient boosting."""

from engine.models.boosting.model import Boost

__all__ = ["Boost"]
