import ast
import graphlib
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = "solver", "dsp", "app", "training"


def imports(path):
    """The project's modules that a file imports anywhere in it, as paths with no suffix."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = ROOT / node.module.removeprefix("voxsieve.").replace(".", "/")
            for place in module, *(module / alias.name for alias in node.names):
                if place.with_suffix(".py").exists():
                    yield place


GRAPH = {
    path.with_suffix(""): set(imports(path)) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")
}


def test_imports_run_one_way_from_layer_to_layer():
    def layer(path):
        return LAYERS.index(path.relative_to(ROOT).parts[0])

    assert [(user, used) for user in GRAPH for used in GRAPH[user] if layer(used) > layer(user)] == []


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(graphlib.TopologicalSorter(GRAPH).static_order())) == len(GRAPH)
