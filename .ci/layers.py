#!/usr/bin/env python3
"""Fails if the modules of a Rust crate import each other in a cycle.

Usage: layers.py SRC_DIR...

Within each module, its children and its own file are the nodes of a graph. An import that goes
through a re-export counts as an import of the module that defines the item. Tests are left out.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

Module = tuple[str, ...]

NOT_CODE = re.compile(
    r"""//[^\n]*|r(#+)".*?"\1|'(?:\\.|[^\\'])'|"(?:\\.|[^\\"])*"|\bpub\(in [\w:]+\)""", re.DOTALL
)
TEST_MODULE = re.compile(
    r"^#\[cfg\((?:all\()?test\b.*?\]\nmod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE
)
INLINE_MODULE = re.compile(r"^(?:pub\S* )?mod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)
USE = re.compile(r"(\bpub(?:\([\w ]+\))?\s+)?\buse\s+([^;<]+);")
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")


def read_modules(root: Path) -> dict[Module, str]:
    """The code of each module, without comments, literals and tests."""
    modules = {}
    for file in root.rglob("*.rs"):
        parts = file.relative_to(root).with_suffix("").parts
        if "tests" not in parts and parts != ("main",):
            code = TEST_MODULE.sub("", NOT_CODE.sub("", file.read_text(encoding="utf-8")))
            code = INLINE_MODULE.sub(lambda inner: inner[0].replace("super::", "self::"), code)
            modules[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = code
    return modules


def expand(tree: str) -> Iterator[tuple[Module, str]]:
    """Each path in the tree of a `use`, with the name that it binds."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        items = [group[1] + item.strip() for item in group[2].split(",") if item.strip()]
        tree = tree[: group.start()] + ",".join(items) + tree[group.end() :]
    for item in tree.split(","):
        spelling, _, alias = item.strip().partition(" as ")
        path = tuple(spelling.removesuffix("::self").split("::"))
        yield path, alias or path[-1]


class Crate:
    def __init__(self, root: Path) -> None:
        self.code = read_modules(root)
        self.names = {
            module: {name: path for _, tree in USE.findall(code) for path, name in expand(tree)}
            for module, code in self.code.items()
        }

    def resolve(self, module: Module, path: Module) -> Module | None:
        """The module that defines what `path` names in `module`, if it is in this crate."""
        for index, name in enumerate(path):
            imported = self.names[module].get(name)
            if name in ("crate", "self", "super"):
                module = {"crate": (), "self": module, "super": module[:-1]}[name]
            elif (*module, name) in self.code:
                module = (*module, name)
            elif imported and imported[0] != name and imported != ("self", name):
                return self.resolve(module, imported + path[index + 1 :])
            else:
                return module if index > 0 else None
        return module

    def imports(self, module: Module) -> set[Module]:
        """A re-export makes no dependency until something uses it."""
        code = self.code[module]
        body = USE.sub("", code)
        words = set(re.findall(r"\w+", body))
        paths = [tuple(path.split("::")) for path in PATH.findall(body)]
        for is_public, tree in USE.findall(code):
            for path, name in expand(tree):
                is_module = (self.resolve(module, path) or ("",))[-1] == name
                if not is_module and (not is_public or name in words):
                    paths.append(path)
        found = (self.resolve(module, path) for path in paths)
        return {target for target in found if target is not None and target != module}


def cycles(crate: Crate) -> Iterator[str]:
    """One cycle for each module that has any, with an import that makes each step of it."""
    graphs: dict[Module, dict[Module, dict[Module, str]]] = defaultdict(lambda: defaultdict(dict))
    for source in sorted(crate.code):
        for target in sorted(crate.imports(source)):
            shared = zip(source, target, strict=False)
            depth = next((k for k, (a, b) in enumerate(shared) if a != b), None)
            depth = min(len(source), len(target)) if depth is None else depth
            step = " imports ".join("::".join(end) or "crate" for end in (source, target))
            graphs[source[:depth]][source[: depth + 1]][target[: depth + 1]] = step
    for graph in graphs.values():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            nodes = error.args[1][::-1]
            yield "; ".join(graph[a][b] for a, b in pairwise(nodes))


def main() -> None:
    found = [f"{root}: {cycle}" for root in sys.argv[1:] for cycle in cycles(Crate(Path(root)))]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
