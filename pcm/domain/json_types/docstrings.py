"""Reads docstrings from the source, since Python does not keep those of attributes."""

import ast
import inspect
import re
from functools import cache
from itertools import pairwise
from textwrap import dedent


@cache
def docstrings(cls: type) -> tuple[str | None, dict[str, str]]:
    """Return the docstring of a class, and by name those of its own fields and properties."""
    (definition,) = ast.parse(dedent(inspect.getsource(cls))).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for statement in definition.body:
        if isinstance(statement, ast.FunctionDef) and (text := ast.get_docstring(statement)):
            found[statement.name] = text
    for pair in pairwise(definition.body):
        match pair:
            case (
                ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[name] = text
    summary = ast.get_docstring(definition)
    return summary and _for_json(summary), {name: _for_json(text) for name, text in found.items()}


def attribute_docstring(cls: type, name: str) -> str | None:
    """Return the docstring of a field or a property, which the class may have inherited."""
    for base in cls.__mro__:
        if name in vars(base) or name in inspect.get_annotations(base):
            return docstrings(base)[1].get(name)
    return None


def _for_json(docstring: str) -> str:
    """Remove the indentation, and use JSON's word for None."""
    text = re.sub(r"(^|\.\s+)None\b", r"\1Null", inspect.cleandoc(docstring))
    return re.sub(r"\bNone\b", "null", text)
