"""What every analysis gives back."""

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from upsy_hw.reports.display import Block, as_html, as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class AnalysisResult(ABC):
    """Estimates with their intervals. It shows as tables in a notebook and in a terminal."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self._summary = summary

    def to_dict(self) -> dict[str, Any]:
        """All the figures and notes, as the command prints them with `--json`."""
        return deepcopy(self._summary)

    @abstractmethod
    def to_frame(self) -> "DataFrame":
        """A pandas DataFrame with a row for each estimate."""

    @abstractmethod
    def plot(self) -> "Figure":
        """The main figure, as a matplotlib Figure to show, change or save."""

    @abstractmethod
    def _blocks(self) -> list[Block]:
        """The sentences and tables that the command prints."""

    def __repr__(self) -> str:
        return as_text(self._blocks()).rstrip()

    def _repr_html_(self) -> str:
        return as_html(self._blocks())
