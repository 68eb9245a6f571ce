"""The methods that a matcher in this process and a remote service have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Literal, Protocol, TypeVar

from ._native import LabelCheck, Lookup, Reading, Translation

# Text, title and brand.
Label = tuple[str, str, str]
# Such as a pandas column, whose missing values count as empty.
Column = Iterable[str | float | None]
Names = str | Iterable[str]
Language = Literal["inci", "ko"]
ProductType = Literal["leave-on", "rinse-off"]

Answer = TypeVar("Answer", Reading, Translation, LabelCheck)

MARKETS = ("kr", "eu")


class Backend(Protocol):
    def normalize(self, labels: list[Label], avoid: list[str], omit_facts: bool) -> list[Reading]: ...
    def translate(self, labels: list[Label], to: str) -> list[Translation]: ...
    def check(self, labels: list[Label], markets: list[str], product_type: str) -> list[LabelCheck]: ...
    def lookup(self, query: str) -> Lookup: ...


class Reader(ABC):
    """A bad argument raises ValueError. In the `_many` methods a bad label fails only itself, in its `error`."""

    @abstractmethod
    def _backend(self) -> Backend: ...

    def normalize(
        self, text: str, *, title: str = "", brand: str = "", avoid: Names = (), facts: bool = True
    ) -> Reading:
        """Read a label. Conclude that something is absent only when the reading is `complete`.

        The title chooses the main formula of a bundle. `avoid` names ingredients, families or lists to look for.
        """
        return only(self.normalize_many([text], titles=[title], brands=[brand], avoid=avoid, facts=facts))

    def normalize_many(
        self,
        texts: Column,
        *,
        titles: Column | None = None,
        brands: Column | None = None,
        avoid: Names = (),
        facts: bool = True,
    ) -> list[Reading]:
        """Read many labels, in order."""
        return self._backend().normalize(labels_of(texts, titles, brands), names_of(avoid), not facts)

    def lookup(self, query: str) -> Lookup:
        """Find an ingredient by its Korean, English or INCI name, or by its CAS number."""
        return self._backend().lookup(query)

    def translate(self, text: str, to: Language | None = None, *, title: str = "", brand: str = "") -> Translation:
        """Turn a Korean label into an INCI label, or back. Its `text` is ready to print when it is `whole`."""
        return only(self.translate_many([text], to, titles=[title], brands=[brand]))

    def translate_many(
        self, texts: Column, to: Language | None = None, *, titles: Column | None = None, brands: Column | None = None
    ) -> list[Translation]:
        """Translate many labels, in order."""
        return self._backend().translate(labels_of(texts, titles, brands), to or "")

    def check(
        self,
        text: str,
        markets: Names = MARKETS,
        *,
        product_type: ProductType | None = None,
        title: str = "",
        brand: str = "",
    ) -> LabelCheck:
        """Find what markets prohibit, restrict or want declared. It is no statement of compliance."""
        return only(self.check_many([text], markets, product_type=product_type, titles=[title], brands=[brand]))

    def check_many(
        self,
        texts: Column,
        markets: Names = MARKETS,
        *,
        product_type: ProductType | None = None,
        titles: Column | None = None,
        brands: Column | None = None,
    ) -> list[LabelCheck]:
        """Check many labels, in order."""
        return self._backend().check(labels_of(texts, titles, brands), names_of(markets), product_type or "")


def only(answers: list[Answer]) -> Answer:
    [answer] = answers
    if answer.error:
        raise ValueError(answer.error)
    return answer


def names_of(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def labels_of(texts: Column, titles: Column | None, brands: Column | None) -> list[Label]:
    labels = cells_of("texts", texts)
    columns = [labels]
    for name, column in [("titles", titles), ("brands", brands)]:
        cells = [""] * len(labels) if column is None else cells_of(name, column)
        if len(cells) != len(labels):
            raise ValueError(f"there are {len(labels)} texts, and {len(cells)} {name}")
        columns.append(cells)
    return list(zip(columns[0], columns[1], columns[2], strict=True))


def cells_of(name: str, column: Column) -> list[str]:
    if isinstance(column, str | bytes):
        raise TypeError(f"{name}: expected one text for each label, and not a single text")
    return [cell if isinstance(cell, str) else text_of(cell) for cell in column]


def text_of(cell: object) -> str:
    """Of what is no `str`: a brand such as 3650, an Arrow scalar, or a missing value."""
    if isinstance(cell, bytes | list | tuple | dict):
        raise TypeError(f"expected a text, and not {type(cell).__name__}")
    text = str(cell)
    return "" if text in ("None", "nan", "<NA>") else text
