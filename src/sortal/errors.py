"""The mistakes a user can make. Each message names the cause and, if there is one, the remedy."""


class SortalError(ValueError):
    """Input that sortal cannot use."""


class TableError(SortalError):
    """A table, or a file that should hold one, cannot be used as it is."""


class ModelFileError(SortalError):
    """A file is not a whole model that this release can open."""


class SortalWarning(UserWarning):
    """Something was assumed that the user should know about."""


class CellTypeError(TableError, TypeError):
    """A cell holds an object that is no value of any attribute."""
