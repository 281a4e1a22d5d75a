"""A random forest as plain arrays, and what it predicts for a point or for a box of possible values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

LEAF = -1


@dataclass(frozen=True, eq=False)
class Forest:
    """Nodes of all trees in one list, each after its parent. A split sends a value at or below its threshold `left`."""

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray

    @classmethod
    def of_classifier(cls, fitted: Any) -> "Forest":
        """From scikit-learn's RandomForestClassifier of two classes."""
        trees = [each.tree_ for each in fitted.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        offsets = np.repeat(roots, [tree.node_count for tree in trees])
        feature, threshold, left, right = (
            np.concatenate([getattr(tree, part) for tree in trees])
            for part in ("feature", "threshold", "children_left", "children_right")
        )
        splits = left != LEAF
        return cls(
            roots,
            np.where(splits, feature, LEAF),
            np.where(splits, threshold, 0),
            np.where(splits, left + offsets, 0),
            np.where(splits, right + offsets, 0),
            np.concatenate([tree.value[:, 0, 1] for tree in trees]),
        )

    def predict(self, points: np.ndarray) -> np.ndarray:
        # Single precision, as scikit-learn compares them.
        points, rows = points.astype(np.float32), np.arange(len(points))[:, None]
        nodes = np.tile(self.roots, (len(points), 1))
        while (splits := self.feature[nodes] != LEAF).any():
            goes_left = points[rows, self.feature[nodes]] <= self.threshold[nodes]
            nodes = np.where(splits, np.where(goes_left, self.left[nodes], self.right[nodes]), nodes)
        return self.value[nodes].mean(axis=1)

    def limits(self, lowest: np.ndarray, highest: np.ndarray) -> tuple[float, float]:
        """No point between the two scores outside these."""
        lowest = lowest.astype(np.float32)
        highest = highest.astype(np.float32)
        nodes, trees = self.roots, np.arange(len(self.roots))
        least = np.full(len(trees), np.inf)
        most = np.full(len(trees), -np.inf)
        while len(nodes):
            feature = self.feature[nodes]
            leaf = feature == LEAF
            np.minimum.at(least, trees[leaf], self.value[nodes[leaf]])
            np.maximum.at(most, trees[leaf], self.value[nodes[leaf]])
            left = ~leaf & (lowest[feature] <= self.threshold[nodes])
            right = ~leaf & (highest[feature] > self.threshold[nodes])
            nodes = np.append(self.left[nodes[left]], self.right[nodes[right]])
            trees = np.append(trees[left], trees[right])
        return float(least.mean()), float(most.mean())
