"""What every analysis gives back."""

from abc import abstractmethod
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from upsy_hw.reports.display import Displayed

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class AnalysisResult(Displayed):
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
