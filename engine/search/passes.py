"""What DBSCAN asks of a search for neighbours."""

from typing import NamedTuple, Protocol

from pagekin.kernels.arrays import Int32s, Int64s


class Share(NamedTuple):
    """One of `parts` disjoint shares of a search, for spreading it over devices or machines."""

    part: int = 0
    parts: int = 1


WHOLE = Share()


class Search(Protocol):
    """The three passes of DBSCAN at one threshold, each in linear memory.

    Only pages of the same partition are neighbours. Page lists are ascending.
    """

    def count(self, rows: Int32s, weights: Int64s, enough: int) -> Int64s:
        """For each of `rows`, `enough` if the `weights` of it and its neighbours sum to that, else less."""

    def join(self, rows: Int32s, share: Share = WHOLE) -> Int32s:
        """For each of `rows`, a page that names its connected component among `rows`.

        A share may leave links out, as long as the shares together find every component.
        """

    def reach(self, rows: Int32s, cores: Int32s, labels: Int32s) -> Int32s:
        """For each of `rows`, the least of `labels` (one a core) among neighbouring `cores`, or -1.

        Cores that are neighbours have the same label.
        """
