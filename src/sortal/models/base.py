"""What every model shares: parameters by scikit-learn's conventions, and state as plain data."""

import copy
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar, cast

import numpy as np

from sortal.display import Displayed
from sortal.distributed.partitions import is_dask
from sortal.errors import SortalError
from sortal.table import Kinds, Schema
from sortal.table.cells import as_value

Method = TypeVar("Method", bound=Callable[..., Any])


class Model(Displayed):
    """A subclass gives its learned schema, and its learned state as plain data and arrays."""

    kinds: Kinds | None
    ignore: Iterable[Any] | None
    random_state: Any

    @property
    def schema_(self) -> Schema:
        """How each column was read."""
        raise NotImplementedError

    @property
    def holds_rows(self) -> bool:
        """Whether single training rows can be read from the model."""
        return False

    def shareable(self) -> Self:
        """The model itself if it holds no rows, or else a copy that holds none."""
        if self.holds_rows:
            raise SortalError(f"This {type(self).__name__} holds its rows, and cannot be shared.")
        return self

    def _take(self, parameters: dict[str, Any]) -> None:
        """Store the arguments of `__init__` as they are, which is scikit-learn's convention."""
        self.__dict__.update({name: value for name, value in parameters.items() if name != "self"})

    def _learned(self) -> dict[str, Any]:
        raise NotImplementedError

    def _restore(self, learned: dict[str, Any]) -> None:
        """The inverse of `_learned`. It trusts nothing, and raises ValueError on nonsense."""
        raise NotImplementedError

    @property
    def is_fitted(self) -> bool:
        return hasattr(self, "schema_")

    def _parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def unfitted(self, **changes: Any) -> Self:
        """A new model with these parameters, but for the changes."""
        return type(self)(**copy.deepcopy(self._parameters()) | changes)

    def _not_fitted(self) -> Exception:
        return AttributeError(f"This {type(self).__name__} is not fitted: call fit.")

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.given)

    @property
    def feature_names_in_(self) -> Any:
        if not self.schema_.named:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array([column.name for column in self.schema_.given], object)

    def to_state(self) -> dict[str, Any]:
        parameters = {name: _plain(value) for name, value in self._parameters().items()}
        return {"parameters": parameters, "learned": self._learned()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        self = cls(**{name: _rich(value) for name, value in state["parameters"].items()})
        self._restore(state["learned"])
        return self


def by_partition(method: Method) -> Method:
    """Let a method that answers row by row take a Dask dataframe, and answer with a lazy one."""

    @functools.wraps(method)
    def answer(self: Model, X: Any, *args: Any, **options: Any) -> Any:
        if not is_dask(X):
            return method(self, X, *args, **options)
        from sortal.distributed.cluster import mapped

        return mapped(
            functools.partial(_answer, for_workers(self), method.__name__, args, options), X
        )

    return cast(Method, answer)


def _answer(model: Model, method: str, args: Any, options: Any, X: Any) -> Any:
    return getattr(model, method)(X, *args, **options)


def for_workers(model: Model) -> Model:
    """A copy that later learning leaves alone. Dask has its own threads."""
    model = copy.deepcopy(model)
    if hasattr(model, "n_jobs"):
        model.n_jobs = 1
    return model


def _plain(value: Any) -> Any:
    """A parameter as JSON can hold it. Mappings become pairs, as their keys may be numbers."""
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, Mapping):
        return {"pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value if type(value) is float else as_value(value, "a parameter")


def _rich(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rich(item) for key, item in value["pairs"]}
    return [_rich(item) for item in value] if isinstance(value, list) else value


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    is_seed = isinstance(random_state, int | np.integer) and random_state >= 0
    if is_seed or isinstance(random_state, np.random.Generator | None):
        return np.random.default_rng(random_state)
    raise SortalError(f"random_state must be a whole number from 0 up, not {random_state!r}.")
