"""The columns that each kind of model adds to a table."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sortal.errors import SortalError

if TYPE_CHECKING:
    import polars as pl

    from sortal.files.source import Source
    from sortal.models.cobweb import Cobweb
    from sortal.table import Attribute


def labels(model: Any, source: "Source") -> "pl.DataFrame":
    """What the model was made to give: a group, a class or a number."""
    import polars as pl

    from sortal.models.cobweb import Cobweb
    from sortal.models.predictors import CobwebClassifier, CobwebRegressor
    from sortal.models.star import StarClassifier
    from sortal.models.updating import respelled

    table = source.table
    if isinstance(model, Cobweb):
        chances = model.predict_proba(table)
        found = _named(model, model.group_numbers_[chances.argmax(1)])
        return found.with_columns(probability=chances.max(1).round(4))
    if isinstance(model, CobwebClassifier):
        chances = model.predict_proba(table)
        predicted = pl.Series(model.classes_.tolist(), strict=False).gather(chances.argmax(1))
        return pl.DataFrame({"predicted": predicted, "probability": chances.max(1).round(4)})
    if isinstance(model, CobwebRegressor):
        low, high = model.predict_interval(table).T
        numbers = pl.DataFrame({"predicted": model.predict(table), "low": low, "high": high})
        return numbers.select(pl.all().round_sig_figs(10))
    table = respelled(table, model.schema_)
    if isinstance(model, StarClassifier):
        explained: pl.DataFrame = model.explain(table)
        probability = pl.col("probability").round(4)
        return explained.select(pl.col("label").alias("predicted"), probability, "rule", "how")
    return _named(model, model.predict(table))


def groups(model: Any, source: "Source") -> "pl.DataFrame":
    """The group of each row of the file that was learned from."""
    return _named(model, model.predict(source.table))


def _named(model: Any, numbers: Any) -> "pl.DataFrame":
    import polars as pl

    frame = pl.DataFrame({"group": numbers})
    if not any(model.group_names_):
        return frame
    names = dict(zip(model.group_numbers_.tolist(), model.group_names_, strict=True))
    return frame.with_columns(group_name=pl.col("group").replace_strict(names, default=None))


def column(tree: "Cobweb", target: "Attribute", source: "Source") -> "pl.DataFrame":
    """Any column of a tree, from each row's other cells."""
    import polars as pl

    found: pl.DataFrame = tree.predict_column(complete(tree, source), target.name)
    found = found.rename({"value": "predicted"})
    if target.is_coded:
        return found.select("predicted", pl.col("probability").round(4))
    is_days = tree.predictor.recipe(target).step >= 86_400
    if target.kind == "date":
        return found.cast(pl.Date) if is_days else found
    is_whole = target.kind == "numeric" and tree.predictor.recipe(target).step >= 1
    return found.cast(pl.Int64) if is_whole and _fit_integers(found) else found


def _fit_integers(numbers: "pl.DataFrame") -> bool:
    return all((column.abs() < 2**53).all() for column in numbers)


def as_tree(model: Any, name: object, purpose: str) -> "Cobweb":
    """Any model's hierarchy, in which a target is one more column."""
    from sortal.models.cobweb import Cobweb
    from sortal.models.trees import TreeModel
    from sortal.models.updating import target_of

    if not isinstance(model, TreeModel):
        raise SortalError(
            f"{name} holds rules, and only a tree can {purpose}. "
            "Save one with sortal cluster or sortal fill."
        )
    hierarchy = model.hierarchy
    if target := target_of(model):
        hierarchy = replace(hierarchy, kept=hierarchy.kept | {"optional": target.name})
    return Cobweb()._with(hierarchy, labelled=False)


def complete(tree: "Cobweb", source: "Source") -> "pl.DataFrame":
    """The batch, with holes for a classifier's or regressor's target if the file lacks it."""
    import polars as pl

    from sortal.table.schema import loose

    name, table = tree.hierarchy.kept.get("optional"), source.table
    if name is None or loose(name) in map(loose, table.columns):
        return table
    return table.with_columns(pl.lit(None, pl.String).alias(name))
