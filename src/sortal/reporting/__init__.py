"""Models as one offline page, as pictures and as notebook views."""

from sortal.reporting.pages import picture, report

__all__ = ["picture", "report"]
