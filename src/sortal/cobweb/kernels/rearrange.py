"""Read a new row order or a new tree off a tree, and fold its least useful concepts."""

from sortal.arrays import Array, Codes, Floats
from sortal.cobweb.kernels.links import fold_below
from sortal.cobweb.kernels.state import NONE, ROOT, Nodes
from sortal.compiled import kernel


@kernel
def interleave(at: Array, preorder: Codes, rows: Codes, spare: Codes) -> None:
    """Reorder rows, given leaf by leaf, so that neighbours differ (Fisher 1996).

    From the leaves up, each concept deals out its children's rows in turn.
    """
    end = len(rows)
    for i in range(len(preorder) - 1, -1, -1):
        it = at[preorder[i]]
        if it.child == NONE:
            end -= it.n_rows
            continue
        dealt = turn = 0
        while dealt < it.n_rows:
            child, start = it.child, end
            while child != NONE:
                if turn < at[child].n_rows:
                    spare[dealt] = rows[start + turn]
                    dealt += 1
                child, start = at[child].sibling, start + at[child].n_rows
            turn += 1
        for row in range(dealt):
            rows[end + row] = spare[row]


@kernel
def restrict(at: Array, leaves: Codes, copy_of: Codes, origins: Codes, parents: Codes) -> int:
    """Copy the part of a tree that lies above some leaves, parents first. Returns its size.

    `copy_of` must come filled with NONE. The copy of the root gets the parent NONE.
    """
    size = 0
    for i in range(len(leaves)):
        while copy_of[leaves[i]] == NONE:
            node = leaves[i]
            while node != ROOT and copy_of[at[node].parent] == NONE:
                node = at[node].parent
            copy_of[node], origins[size] = size, node
            parents[size] = NONE if node == ROOT else copy_of[at[node].parent]
            size += 1
    return size


@kernel
def usefulness(at: Array, preorder: Codes, uses: Floats) -> None:
    """What each concept's children add to its score, or more if a concept beneath adds more."""
    for i in range(len(preorder) - 1, -1, -1):
        node = preorder[i]
        child, gain = at[node].child, -at[node].score
        while child != NONE:
            gain, uses[node] = gain + at[child].score, max(uses[node], uses[child])
            child = at[child].sibling
        uses[node] = max(uses[node], gain)


@kernel
def fold_all(nodes: Nodes, concepts: Codes) -> None:
    for i in range(len(concepts)):
        if nodes.at[concepts[i]].id != NONE:
            fold_below(nodes, concepts[i], 0)
