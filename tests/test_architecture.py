"""Imports run one way, in whatever form they are written, and each class has a name of its own."""

import ast
import graphlib
import re
from collections import Counter
from pathlib import Path

import kgneg

CORE = {"text", "graph", "outputs", "store", "sources", "inference"}
MAY_IMPORT = {
    "text": set(),
    "graph": {"text"},
    "outputs": {"text", "graph"},
    "store": {"text", "graph", "outputs"},
    "sources": {"text", "graph", "store"},
    "inference": {"text", "graph"},
    "site": CORE - {"sources"},
    "pipeline": CORE | {"site"},
    "link": CORE | {"pipeline"},
    "comet": CORE | {"pipeline"},
    "api": CORE | {"pipeline", "link"},
    "cluster": CORE | {"pipeline", "api"},
    "server": CORE | {"site", "pipeline", "api"},
    "curation": CORE | {"pipeline", "site", "api", "server"},
    "cli": {"text", "kgneg"},
}
ROOT = Path(kgneg.__file__).parent
TREES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    ): ast.parse(path.read_text("utf-8"))
    for path in ROOT.rglob("*.py")
}


def imports(tree):
    """Also those in functions, under TYPE_CHECKING, and by a string given to `import_module`."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in TREES else node.module for name in inner}
        elif isinstance(node, ast.Call) and re.search("import", ast.unparse(node.func)):
            names |= {each.value for each in node.args if isinstance(each, ast.Constant)}
    return names & TREES.keys()


def layer(module):
    return [*module.split("."), "kgneg"][1]


def test_every_form_of_import_is_seen():
    code = """
import kgneg.api.gaps
def late():
    from kgneg import link, infer
    importlib.import_module("kgneg.comet")
if TYPE_CHECKING:
    from kgneg.graph.facts import Facts
"""
    expected = {"kgneg.api.gaps", "kgneg.link", "kgneg", "kgneg.comet", "kgneg.graph.facts"}
    assert imports(ast.parse(code)) == expected


def test_each_layer_imports_only_those_below_it():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == MAY_IMPORT.keys()
    # The modules at the top, such as `errors`, lie below every folder.
    at_the_top = {"kgneg": MAY_IMPORT.keys(), "__main__": {"cli"}}
    for module, tree in TREES.items():
        allowed = (MAY_IMPORT | at_the_top).get(layer(module), set())
        used = {layer(name) for name in imports(tree)} & {*MAY_IMPORT, "kgneg"}
        assert used <= {*allowed, layer(module)}, module


def test_there_is_no_import_circle():
    graphlib.TopologicalSorter({name: imports(tree) for name, tree in TREES.items()}).prepare()


def test_no_two_classes_share_a_name():
    nodes = (node for tree in TREES.values() for node in tree.body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
