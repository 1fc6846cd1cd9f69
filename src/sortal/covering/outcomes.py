"""What a finished rule set does on its training rows: counts for each rule, and chances."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sortal.arrays import Flags, Floats, Ints
from sortal.logic import Rule
from sortal.logic.rules import STRONGEST
from sortal.stars.kernels.state import Bits
from sortal.stars.space import unpacked

# The rows' worth of belief in the classes' shares that is added to each rule's own counts.
SMOOTHING = 2.0


def counted(
    rules: Sequence[Rule],
    targets: Sequence[int],
    covers: Sequence[Bits],
    labels: Ints,
    weights: Floats,
    class_weights: Floats,
) -> list[Rule]:
    """The rules with their support, precision, rows covered alone, and strength."""
    once = twice = np.zeros_like(covers[0]) if covers else np.zeros(0, np.uint64)
    for cover in covers:
        once, twice = once | cover, twice | once & cover
    found, unit = [], min(weights.mean(), 1) * class_weights.min()
    for rule, target, cover in zip(rules, targets, covers, strict=True):
        rows = np.flatnonzero(unpacked(cover, len(labels)))
        support = float(weights[rows].sum())
        right = float(weights[rows][labels[rows] == target].sum())
        found.append(
            replace(
                rule,
                strength=min(
                    round(10 * math.sqrt(right * class_weights[target] / unit)), STRONGEST
                ),
                support=support,
                precision=right / support if support else 0.0,
                alone=float(weights[unpacked(cover & ~twice, len(labels))].sum()),
            )
        )
    return found


def outcome_of(deciding: Ints, covered: Flags, targets: Ints) -> Ints:
    """A row's line of `chances`: its rule's; or, if none covers it, that of the class it gets.

    `targets` has each rule's class, and then the default class.
    """
    return np.where(covered, deciding, len(targets) - 1 + targets[deciding])


def chances(outcomes: Ints, targets: Ints, labels: Ints, weights: Floats, n_classes: int) -> Floats:
    """For each outcome, the share of each class. The class that it gives is the likeliest."""
    given = np.append(targets[:-1], np.arange(n_classes))
    counts = np.bincount(outcomes * n_classes + labels, weights, len(given) * n_classes)
    shares = (
        counts.reshape(-1, n_classes)
        + SMOOTHING * np.bincount(labels, weights, n_classes) / weights.sum()
    )
    lines = np.arange(len(given))
    shares[lines, given] = np.maximum(shares[lines, given], shares.max(1) * (1 + 1e-6))
    found: Floats = shares / shares.sum(1, keepdims=True)
    return found
