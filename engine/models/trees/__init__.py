"""Regression trees and random forests."""

from engine.models.trees.model import Forest, Tree

__all__ = ["Forest", "Tree"]
