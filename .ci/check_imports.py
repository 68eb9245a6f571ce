"""Fails when the files or the folders of a crate import each other in a circle.

An import counts against the file that defines the name, so a re-export hides no circle.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]
Graph = dict[Module, set[Module]]

NOT_CODE = re.compile(r"""r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])' | //[^\n]*""", re.DOTALL | re.VERBOSE)
TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{.*", re.DOTALL)
USE = re.compile(r"(pub(?:\([^)]*\))?\s+)?\buse\s+([^;<]+);")
PATH = re.compile(r"(?<![\w:$])\w+(?:::\w+)+")


@dataclass
class Source:
    imports: list[Module] = field(default_factory=list)
    reexports: dict[str, Module] = field(default_factory=dict)


def expand(tree: str) -> Iterator[Module]:
    """The paths of a use tree: `a::{b, c::d}` gives `a::b` and `a::c::d`."""
    group = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if group:
        members = (group[1] + name.strip() for name in group[2].split(",") if name.strip())
        yield from expand(tree[: group.start()] + ",".join(members) + tree[group.end() :])
        return
    for path in tree.split(","):
        yield tuple(path.split(" as ")[0].strip().split("::"))


def read(file: Path) -> Source:
    code = TESTS.sub("", NOT_CODE.sub("", file.read_text()))
    body = USE.sub("", code)
    source = Source(imports=[tuple(path.split("::")) for path in PATH.findall(body)])
    for visibility, tree in USE.findall(code):
        for path in expand(tree):
            if visibility:
                source.reexports[path[-1]] = path
            if not visibility or re.search(rf"\b{re.escape(path[-1])}\b", body):
                source.imports.append(path)
    return source


def module_of(file: Path, root: Path) -> Module:
    parts = file.relative_to(root).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("lib", "mod") else parts


def resolve(path: Module, here: Module, sources: dict[Module, Source]) -> Module | None:
    """The module that defines what a path names, or None if it is another crate's."""
    if path[0] not in ("crate", "super", "self") and (*here, path[0]) not in sources:
        return None
    for name in path:
        if name == "crate":
            here = ()
        elif name == "super":
            here = here[:-1]
        elif (*here, name) in sources:
            here = (*here, name)
        elif name in sources[here].reexports:
            return resolve(sources[here].reexports[name], here, sources)
        elif name != "self":
            break
    return here


def imports_of(root: Path) -> Graph:
    files = [file for file in root.rglob("*.rs") if file.name != "tests.rs"]
    sources = {module_of(file, root): read(file) for file in files}
    sources.setdefault((), Source())
    graph: Graph = defaultdict(set)
    for module, source in sources.items():
        for path in source.imports:
            target = resolve(path, module, sources)
            if target is not None and target != module:
                graph[module].add(target)
    return graph


def by_folder(graph: Graph) -> Graph:
    folders: Graph = defaultdict(set)
    for module, targets in graph.items():
        folders[module[:1]] |= {target[:1] for target in targets} - {module[:1]}
    return folders


def circle_in(graph: Graph) -> str | None:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return " -> ".join("::".join(module) or "lib.rs" for module in reversed(error.args[1]))
    return None


def main(crates: list[str]) -> int:
    status = 0
    for crate in crates:
        graph = imports_of(Path(crate) / "src")
        circle = circle_in(graph) or circle_in(by_folder(graph))
        if circle:
            print(f"{crate} has an import circle: {circle}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
