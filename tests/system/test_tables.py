"""A table that is read with another model than it was written with makes its store unreadable."""

import ast
import importlib
from collections import defaultdict
from pathlib import Path

import actors

ROOT = Path(actors.__file__).parent


def openings():
    """The actor's folder, the name and the model of each `table(name, Model)` in the source."""
    for path in ROOT.rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            match node:
                case ast.Call(ast.Attribute(attr="table") | ast.Name("table"), [name, model]):
                    module = importlib.import_module(".".join(("actors", *parts)))
                    owner = "every actor" if path.name == "shell.py" else parts[0]
                    yield owner, ast.literal_eval(name), eval(ast.unparse(model), vars(module))


def test_each_table_of_an_actor_has_one_model():
    models = defaultdict(set)
    for owner, name, model in openings():
        models[owner, name].add(model)
    assert {("chat", "menus"), ("budget", "prices"), ("every actor", "pending")} < set(models)
    for (owner, name), found in models.items():
        assert len(found) == 1, f"{owner} opens {name} as {found}"
        assert owner == "every actor" or ("every actor", name) not in models, f"{name} is taken"
