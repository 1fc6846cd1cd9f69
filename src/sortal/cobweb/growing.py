"""Grow the subtrees of a tree side by side, with rows that the upper tree has shared out."""

import numpy as np

from sortal.arrays import Array, Codes
from sortal.cobweb.kernels import groups
from sortal.cobweb.kernels.state import NONE, ROOT, Rows
from sortal.cobweb.store import select
from sortal.cobweb.tree import Shape, Tree, slice_length
from sortal.parallel import in_threads, slices

# Subtrees hold at most this share of the upper tree's rows. Small ones stay in the cache.
SHARE = 1 / 24


def route(
    tree: Tree, probe: Rows, starts: Array, least: int = 1, most: int = 0, n_jobs: int | None = 1
) -> Codes:
    """Follow best hosts of at least `least` rows, as far as a concept of at most `most`."""
    reached = np.array(starts, np.int32)

    def job(part: slice) -> None:
        scratch = np.empty(tree.nodes.counts.shape[1])
        groups.descend(
            tree.nodes, tree.rows, select(probe, part), least, most, scratch, reached[part]
        )

    in_threads(job, slices(len(reached), slice_length(probe) // 2 + 1), n_jobs, "Sorting")
    return reached


def grown_beneath(tree: Tree, rows: Rows, starts: Array, n_jobs: int | None) -> Tree:
    """A tree of all the rows, from one of the first of them. The rest go beneath `starts`."""
    n_old, upper, preorder = tree.n_rows, tree.shape(), tree.walk(ROOT)[0]
    place = np.zeros(len(tree.at), np.int32)
    place[preorder] = np.arange(len(preorder))
    hosts = route(tree, select(rows, slice(n_old, None)), starts, 1, int(SHARE * n_old), n_jobs)
    order = np.argsort(hosts, kind="stable")
    tops, counts = np.unique(hosts, return_counts=True)
    depths = np.zeros(len(preorder), int)
    for node in range(1, len(preorder)):
        depths[node] = depths[upper.parents[node]] + 1

    def grow(piece: tuple[int, Array]) -> tuple[Array, Shape]:
        (nodes, old), first = tree.walk(piece[0]), place[piece[0]]
        parents = (
            upper.parents[first : first + len(nodes)] - first
        )  # a subtree is a run in preorder
        parents[0] = NONE
        limits = tree.limits._replace(
            fixed_groups=False, max_depth=int(tree.limits.max_depth - depths[first])
        )
        members = np.append(old, n_old + piece[1])
        shape = Shape(parents, np.arange(len(nodes)), upper.leaves[old] - first, len(nodes))
        subtree = Tree(select(rows, members), limits, shape)
        subtree.insert(np.arange(len(old), len(members), dtype=np.int32), stage="")
        return members, subtree.shape()

    pieces = list(zip(tops.tolist(), np.split(order, counts.cumsum()[:-1]), strict=True))
    grown = in_threads(grow, pieces, n_jobs, "Growing")

    replaced = np.zeros(len(preorder), bool)
    for top in tops:
        replaced[place[top] + 1 : place[top] + len(tree.walk(top)[0])] = True
    now = np.append((~replaced).cumsum() - 1, NONE).astype(np.int32)
    parents, size = [now[upper.parents[~replaced]]], int((~replaced).sum())
    leaves = np.append(now[upper.leaves], np.empty(len(hosts), np.int32))
    for top, (members, shape) in zip(tops, grown, strict=True):
        places = np.append(now[place[top]], size + np.arange(len(shape.parents) - 1)).astype(
            np.int32
        )
        parents.append(places[shape.parents[1:]])
        leaves[members], size = places[shape.leaves], size + len(places) - 1
    return Tree(rows, tree.limits, Shape(np.concatenate(parents), np.arange(size), leaves, size))
