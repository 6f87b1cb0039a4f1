"""Regression trees and random forests."""

from engine.models.trees.fit import ForestFit, TreeFit
from engine.models.trees.model import Forest, Tree

__all__ = ["Forest", "ForestFit", "Tree", "TreeFit"]
