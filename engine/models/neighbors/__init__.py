"""Nearest neighbours."""

from engine.models.neighbors.model import Neighbors

__all__ = ["Neighbors"]
