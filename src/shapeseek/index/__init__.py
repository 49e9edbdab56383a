"""`Index`: the one facade that programs, the command line and the web app all use."""

from shapeseek.index.browsing import Browsing
from shapeseek.index.research import Research
from shapeseek.index.searching import Searching
from shapeseek.index.upkeep import Upkeep
from shapeseek.search.query import Query

__all__ = ["Index", "Query"]


class Index(Upkeep, Searching, Browsing, Research):
    """A searchable collection of shapes, kept in a folder. Threads may share one.

    The folder defaults to ``SHAPESEEK_INDEX``, else to the user's data folder. It is created unless
    ``create`` is false. ``preset`` or ``encoder`` (an ONNX file), ``cameras`` and ``colour`` choose
    the recipe of a new index. ``device`` is ``cpu``, ``cuda``, ``mps`` or ``auto``.
    """
