"""Answers in this process."""

import os
from functools import lru_cache
from pathlib import Path

from ._native import Engine
from ._reader import Backend, Reader

# Each file's name and content.
Files = tuple[tuple[str, bytes], ...]

ENDINGS = (".csv", ".tsv", ".xlsx", ".json", ".toml")


class Matcher(Reader):
    """The built-in lists, with any files that `seongbun reference import` or `sync` takes, or folders of them.

    `encoding` is that of CSV files, such as "cp949". A pickled matcher has its files with it.
    """

    def __init__(self, *paths: str | os.PathLike[str], encoding: str = "") -> None:
        self._files: Files = tuple((file.name, file.read_bytes()) for path in paths for file in files_at(Path(path)))
        self._encoding = encoding
        # A bad file is reported here. The built-in lists are compiled on first use.
        self._engine = compiled(self._files, encoding) if paths else None

    def _backend(self) -> Backend:
        if self._engine is None:
            self._engine = compiled(self._files, self._encoding)
        return self._engine

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_engine": None}

    def __repr__(self) -> str:
        return f"Matcher({', '.join(repr(name) for name, _ in self._files)})"


@lru_cache(maxsize=2)
def compiled(files: Files, encoding: str) -> Engine:
    """Spark and multiprocessing unpickle a matcher again for each task."""
    return Engine(list(files), encoding)


def files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Excel's lock files start with a tilde, and a Mac's companions with a dot.
    files = [file for file in path.iterdir() if file.suffix.lower() in ENDINGS and file.name[0] not in "~."]
    if not files:
        raise ValueError(f"{path} has no file that ends in {', '.join(ENDINGS)}")
    return sorted(files)
