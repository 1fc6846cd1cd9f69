"""A concept: a light view onto one node of a hierarchy."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from sortal.arrays import Codes, Flags, Ints
from sortal.cobweb import export, paths
from sortal.cobweb.distributions import Frequencies, Moments, distribution
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels.state import NONE, ROOT
from sortal.cobweb.membership import Membership
from sortal.cobweb.store import select
from sortal.cobweb.traits import Contrast, Trait, strongest
from sortal.display import Displayed
from sortal.errors import SortalError
from sortal.table import encode, frame_like
from sortal.table.wording import amount

if TYPE_CHECKING:
    from sortal.describe.definition import Definition


class Concept(Displayed):
    """A set of rows, summed up by a distribution for each column.

    A concept follows its model: after `partial_fit` it shows the new counts.

    >>> group = model.tree_.children[0]
    >>> group.size, group.distribution("island").mode, group.traits()[0].text
    """

    def __init__(self, hierarchy: Hierarchy, node: int = ROOT) -> None:
        self._hierarchy, self._node = hierarchy, node
        self._id = int(hierarchy.tree.at["id"][node])

    @property
    def node(self) -> int:
        """The concept's place in the tree's arrays. Unlike `id`, it does not last."""
        at = self._hierarchy.tree.at
        if self._node >= len(at) or at["id"][self._node] != self._id:
            self._node = Concept(self._hierarchy).find(self._id)._node
        return self._node

    def _get(self, field: str) -> Any:
        return self._hierarchy.tree.at[field][self.node]

    def _concepts(self, nodes: Any) -> list["Concept"]:
        return [Concept(self._hierarchy, int(node)) for node in nodes]

    @property
    def id(self) -> int:
        """A number that stays the concept's own through learning, saving and loading."""
        return self._id

    @property
    def size(self) -> int | float:
        """The number of its rows or, if they were weighted, their total weight."""
        return amount(self._get("weight"))

    @property
    def parent(self) -> "Concept | None":
        parent = int(self._get("parent"))
        return None if parent == NONE else Concept(self._hierarchy, parent)

    @property
    def children(self) -> list["Concept"]:
        return self._concepts(self._hierarchy.tree.children(self.node))

    @property
    def is_leaf(self) -> bool:
        return bool(self._get("child") == NONE)

    @property
    def depth(self) -> int:
        depth, concept = 0, self.parent
        while concept:
            depth, concept = depth + 1, concept.parent
        return depth

    def walk(self) -> Iterator["Concept"]:
        """This concept and all beneath it, each before its children."""
        for node in self._hierarchy.tree.walk(self.node)[0].tolist():
            yield Concept(self._hierarchy, node)

    def find(self, id: int) -> "Concept":
        """The concept with this id, here or beneath."""
        tree = self._hierarchy.tree
        nodes = tree.walk(self.node)[0]
        found = nodes[tree.at["id"][nodes] == id]
        if not len(found):
            raise SortalError(
                f"There is no concept {id} under concept {self.id}. A concept ends when learning "
                "splits it or unites it with another."
            )
        return Concept(self._hierarchy, int(found[0]))

    @property
    def category_utility(self) -> float:
        """Of the division of this concept into its children; 0 for a leaf."""
        return self._hierarchy.tree.category_utility(self.node)

    def _stored(self) -> Codes:
        if self.node == ROOT:
            return np.arange(self._get("n_rows"), dtype=np.int32)
        return np.sort(self._hierarchy.tree.walk(self.node)[1])

    def _real(self) -> Codes:
        rows = self._stored()
        rows = rows[self._hierarchy.store.positions[rows] >= 0]
        if not len(rows):
            raise SortalError("This concept holds no rows: the model keeps only their counts.")
        return rows

    @property
    def rows(self) -> Ints:
        """The positions of its rows among all that the model was given, counted from 0."""
        return np.sort(self._hierarchy.store.positions[self._real()])

    @property
    def distributions(self) -> dict[str, Frequencies | Moments]:
        store, rows = self._hierarchy.store, self._stored()
        table, weights = store.table.take(rows), store.weights[rows]
        return {a.name: distribution(table, weights, a) for a in table.schema.attributes}

    def distribution(self, column: str) -> Frequencies | Moments:
        store, rows = self._hierarchy.store, self._stored()
        attribute = self._hierarchy.schema.attribute(column)
        return distribution(store.table.take(rows), store.weights[rows], attribute)

    def traits(self, limit: int | None = 5, against: "Concept | None" = None) -> list[Trait]:
        """What sets it apart from the whole table, or from an ancestor; the strongest first."""
        wider = against or Concept(self._hierarchy)
        if wider.node not in paths.ancestry(self._hierarchy.tree, np.array([self.node], np.int32)):
            raise SortalError(f"Concept {wider.id} is not an ancestor of concept {self.id}.")
        saved = self._hierarchy.kept.get("traits", {}).get(f"{self.id} against {wider.id}")
        if saved is not None:
            return strongest([Trait(**trait) for trait in saved], limit)
        return strongest(wider._contrast().traits(self._stored(), limit), limit)

    def _contrast(self) -> Contrast:
        # Siblings are mostly described one after the other, so the last contrast is kept.
        cache, store = self._hierarchy.cache, self._hierarchy.store
        if cache.get("contrast", (None,))[0] != self.id:
            # Rows that came after a model was shared are no fair sample of it.
            exact = (store.positions >= 0) & (not self._hierarchy.kept.get("shareable"))
            cache["contrast"] = self.id, Contrast(store.table, store.weights, exact, self._stored())
        contrast: Contrast = cache["contrast"][1]
        return contrast

    def definition(self, against: str = "all") -> "Definition":
        """At most 3 rules of 4 conditions that tell its rows from "all" others, or its "siblings".

        It is learned when first asked for, and then kept and saved with the model.
        """
        if (found := self.available_definition(against)) is None:
            raise SortalError(
                f"Concept {self.id} has no saved definition, and the model lacks the rows to "
                "learn one. Ask a concept nearer the root, or a model that holds its rows."
            )
        return found

    def available_definition(self, against: str = "all") -> "Definition | None":
        """As `definition`, but None where the model has neither the definition nor the rows."""
        from sortal.describe.defining import define
        from sortal.describe.definition import Definition
        from sortal.logic import Rule

        model, key = self._hierarchy, self._definition_key(against)
        if (saved := model.kept.get("definitions", {}).get(key)) is not None:
            return Definition.from_dict(saved, model.schema)
        if not self.parent:
            return Definition.exact(Rule(), 1.0, model.schema)
        rows, members = self._compared(against)
        # Rows that came after a model was shared are no fair sample of it.
        if model.kept.get("shareable") or members.all() or not members.any():
            return None
        table = model.store.table
        found = define(
            table if len(rows) == len(table) else table.take(rows),
            members,
            model.store.weights[rows],
        )
        definitions = model.kept.get("definitions", {}) | {key: found.to_dict()}
        model.kept = model.kept | {"definitions": definitions}
        return found

    def _rival(self, against: str) -> "Concept":
        """The concept within which a definition holds."""
        if not isinstance(against, str) or against not in ("all", "siblings"):
            raise SortalError(f"against must be 'all' or 'siblings', not {against!r}.")
        return (self.parent if against == "siblings" else None) or Concept(self._hierarchy)

    def _definition_key(self, against: str) -> str:
        return f"{self.id} against {self._rival(against).id}"

    def _compared(self, against: str) -> tuple[Codes, Flags]:
        """The real rows that a definition is learned from, and which of them are the concept's."""
        rows = self._rival(against)._stored()
        rows = rows[self._hierarchy.store.positions[rows] >= 0]
        is_own = np.zeros(self._hierarchy.store.size, bool)
        is_own[self._hierarchy.tree.walk(self.node)[1]] = True
        return rows, is_own[rows]

    def typical(self, n: int = 3) -> Ints:
        """The positions of the n rows that are likeliest in this concept."""
        return self._hierarchy.store.positions[self._typical(n)]

    def _typical(self, n: int) -> Codes:
        model, rows = self._hierarchy, self._real()
        table, own = model.store.table.take(rows), select(model.tree.rows, rows)
        logs = model.likelihood([self.node], Membership()).assign(own)[1][:, 0]
        # A hole costs no likelihood, so an empty row would be typical of everything.
        holes = (table.codes < 0).sum(1) + np.isnan(table.numbers).sum(1)
        return rows[np.lexsort((-logs.round(9), holes))[:n]]

    def typical_rows(self, n: int = 3) -> Any:
        """Those rows, as a frame."""
        model, rows = self._hierarchy, self._typical(n)
        index = model.index_at(model.store.positions[rows])
        return frame_like(model.library, model.store.table.take(rows).to_columns(), index)

    def path(self, row: Any) -> list["Concept"]:
        """The concepts that one row would pass, from this one down to a leaf."""
        table = encode(row, self._hierarchy.schema)
        if len(table) != 1:
            raise SortalError(f"A path is that of one row, but the table has {len(table)}.")
        model, top = self._hierarchy, self.node
        leaf = (
            paths.leaves_of(model, table)
            if top == ROOT
            else paths.descend(model, table, np.array([top]))
        )
        path = paths.ancestry(model.tree, leaf)[0, ::-1].tolist()
        return self._concepts(path[path.index(top) :])

    def basic_level(self, row: Any) -> "Concept":
        """The concept on a row's path that adds most to what can be guessed about the table."""
        upward = self.path(row)[::-1]
        nodes = np.array([[concept.node for concept in upward]], np.int32)
        return upward[int(paths.basic_levels(self._hierarchy.tree, nodes)[0])]

    def to_text(self, depth: int | None = 2) -> str:
        """An outline, in which each concept is told from its parent."""
        return export.to_text(self, depth)

    def to_dict(self, depth: int | None = 2) -> dict[str, Any]:
        return export.to_dict(self, depth)

    def to_json(self, depth: int | None = 2) -> str:
        return json.dumps(self.to_dict(depth), ensure_ascii=False, allow_nan=False)

    def to_dot(self, depth: int | None = 2) -> str:
        """The outline for Graphviz."""
        return export.to_dot(self, depth)

    def __eq__(self, other: object) -> bool:
        same_model = isinstance(other, Concept) and other._hierarchy is self._hierarchy
        return same_model and hash(other) == hash(self)

    def __hash__(self) -> int:
        return self._id

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"Concept(id={self.id}, size={self.size}, children={len(self.children)})"
