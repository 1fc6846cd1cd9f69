"""Keep a tree small on an endless stream: fold concepts, summarise rows, and forget.

Each chore falls due at a count of rows, so the tree does not depend on how they were batched.
"""

import numpy as np

from sortal.cobweb import pruning
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels import rearrange
from sortal.cobweb.kernels.state import NONE, ROOT
from sortal.cobweb.scales import GOLDEN
from sortal.cobweb.settings import Settings
from sortal.cobweb.tree import Tree

# Under a cap about this many rows stay real, for traits, tuning and examples.
REAL_ROWS = 20_000

# Rows between two summaries, at least.
SUMMARY_ROWS = 250_000

# Weights fall in this many steps a half-life, and a row is dropped after so many half-lives.
STEPS, LIVES = 4, 8


def _periods(settings: Settings) -> dict[str, int]:
    periods = {}
    if settings.max_concepts:
        periods["fold"] = settings.max_concepts // 4
        periods["summarise"] = max(SUMMARY_ROWS, 16 * settings.max_concepts)
    if settings.half_life:
        periods["fade"] = max(settings.half_life // STEPS, 1)
        periods["drop"] = 2 * settings.half_life
    return periods


def rows_until_due(settings: Settings, n_given: int) -> int:
    periods = _periods(settings)
    return min(n - n_given % n for n in periods.values()) if periods else 2**62


def tended(model: Hierarchy) -> Hierarchy:
    """The model after the chores that are due now. Folding changes it in place."""
    periods = _periods(model.settings)
    due = {chore for chore, period in periods.items() if model.n_given % period == 0}
    if "fold" in due:
        fold(model.tree, model.settings)
    if "fade" in due and model.settings.half_life:
        model.store = model.store.faded(0.5 ** (periods["fade"] / model.settings.half_life))
        model.tree.recount(model.store.rows(model.tree.rows.scales))
    if "drop" in due:
        model = _without_the_forgotten(model)
    if "summarise" in due:
        model = summarised(model)
    return model


def fold(tree: Tree, settings: Settings) -> None:
    """Fold the least useful concepts, until the rows before the next fold cannot pass the cap.

    A row adds at most one leaf, and there are fewer other concepts than leaves.
    """
    if not settings.max_concepts:
        return
    preorder = tree.walk(ROOT)[0]
    inner = preorder[tree.at["child"][preorder] != NONE]
    uses = np.zeros(len(tree.at))
    rearrange.usefulness(tree.at, preorder, uses)
    ranked = inner[np.argsort(-(uses[inner] / tree.at["weight"][ROOT]).round(10), kind="stable")]
    n_children = np.bincount(tree.at["parent"][preorder[1:]], minlength=len(uses))
    too_many = 1 + (n_children[ranked] - 1).cumsum() > settings.max_concepts // 4
    too_many[:1] = False  # the root, which is as useful as anything beneath it
    rearrange.fold_all(tree.nodes, ranked[too_many])


def summarised(model: Hierarchy, n_drawn: int | None = None) -> Hierarchy:
    """With stand-ins for all but an even sample of the rows, or of the `n_drawn` stored."""
    positions = model.store.positions
    hide = (positions < 0) | (positions * GOLDEN % 1 * (n_drawn or model.n_given) >= REAL_ROWS)
    return pruning.with_stand_ins(model, model.tree.shape(), hide) if hide.any() else model


def _without_the_forgotten(model: Hierarchy) -> Hierarchy:
    """Drop rows that have faded to next to nothing, and measure the scales on those left."""
    tree, (table, weights, positions) = model.tree, model.store.contents()
    memory = LIVES * (model.settings.half_life or 0)
    is_recent = positions >= model.n_given - memory
    left = np.where(positions >= 0, is_recent, weights >= 0.5**LIVES * model.unit)
    left[-1] = True
    leaves, keep = tree.leaves()[left], np.zeros(len(tree.at), bool)
    nodes = np.unique(leaves)
    while len(nodes):
        keep[nodes] = True
        nodes = np.unique(tree.at["parent"][nodes[nodes != ROOT]])
    contents = table.take(left), weights[left], positions[left]
    model = model.reshaped(pruning.kept_shape(tree, keep, leaves), contents)
    model.n_hidden = max(min(model.n_given, memory) - model.store.size, 0)
    model.measured_at, model.measure_at = 0, model.store.size + 1
    return model
