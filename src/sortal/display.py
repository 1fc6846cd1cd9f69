"""The hook through which Jupyter asks an object for its view."""

from importlib import import_module


class Displayed:
    def _repr_html_(self) -> str | None:
        # The views lie above everything that they show, so they are found late and by name.
        view: str | None = import_module("sortal.reporting.notebook").html(self)
        return view
