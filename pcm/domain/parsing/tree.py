"""A file's content as plain values that remember their lines, and the limits on its size."""

from collections.abc import Mapping
from dataclasses import dataclass

from pcm.domain.parsing.field_errors import FieldError, Trail, field_name

MAX_BYTES = 2**20
MAX_DEPTH = 32
TOO_LARGE = "the document is larger than 1 MiB"
TOO_DEEP = f"the document is nested more than {MAX_DEPTH} deep"


class Null(str):
    """An unquoted `null` or `~`. It means "not given", except where text is kept as typed."""

    __slots__ = ()


class MergeKey(str):
    """YAML's unquoted `<<`."""

    __slots__ = ()


class Table(dict[str, object]):
    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


class Items(list[object]):
    def __init__(self) -> None:
        self.lines: list[int] = []


class Unreadable(ValueError):
    """A file is not well formed. The message quotes none of its values."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def line_of(tree: object, trail: Trail) -> int | None:
    """The line of the last step of `trail` that the file has."""
    line = None
    for step in trail:
        if isinstance(tree, Table) and isinstance(step, str) and step in tree:
            line, tree = tree.lines[step], tree[step]
            continue
        if isinstance(tree, Items) and isinstance(step, int) and step < len(tree):
            line, tree = tree.lines[step], tree[step]
    return line


def check_limits(value: object) -> None:
    """Hold Python values to the limits of a file. A cycle counts as too deep."""
    _room_after([value], MAX_BYTES, 0)


def _room_after(values: list[object] | tuple[object, ...], room: int, depth: int) -> int:
    if depth > MAX_DEPTH:
        raise FieldError(TOO_DEEP)
    for value in values:
        room -= 1
        if isinstance(value, str):
            room -= _size(value)
        elif isinstance(value, list | tuple):
            room = _room_after(value, room, depth + 1)
        elif isinstance(value, int | float):
            room -= 1
        elif isinstance(value, Mapping):
            room = _room_after([*value, *value.values()], room, depth + 1)
        if room < 0:
            raise FieldError(TOO_LARGE)
    return room


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


@dataclass(slots=True)
class _Node:
    value: object
    line: int
    anchor: str | None = None
    size: int = 0
    height: int = 0
    key: str | None = None
    """In a table that is being read, the key whose value comes next."""


class TreeBuilder:
    """Turns a parser's events into a tree, refusing it as soon as it passes a limit."""

    def __init__(self) -> None:
        self.root: object = None
        self._open: list[_Node] = []
        self._anchors: dict[str, _Node] = {}
        self._aliased = False
        self._size = 0

    @property
    def wants_key(self) -> bool:
        parent = self._open[-1] if self._open else None
        return parent is not None and isinstance(parent.value, Table) and parent.key is None

    def scalar(self, text: str, line: int, anchor: str | None = None) -> None:
        size = _size(text) + 1
        self._size += size
        self._attach(_Node(text, line, anchor, size))

    def open(self, collection: Table | Items, line: int, anchor: str | None = None) -> None:
        if len(self._open) == MAX_DEPTH:
            raise Unreadable(TOO_DEEP, line)
        self._size += 1
        self._open.append(_Node(collection, line, anchor, size=1, height=1))

    def close(self) -> None:
        node = self._open.pop()
        if isinstance(node.value, Table):
            _merge(node.value)
        self._attach(node)

    def alias(self, anchor: str, line: int) -> None:
        node = self._anchors.get(anchor)
        if node is None:
            raise Unreadable("this alias has no anchor; quote a value that starts with *", line)
        self._size += node.size
        if self._size > MAX_BYTES:
            raise Unreadable(f"{TOO_LARGE} once its aliases are expanded", line)
        if len(self._open) + node.height > MAX_DEPTH:
            raise Unreadable(TOO_DEEP, line)
        self._aliased = True
        self._attach(_Node(node.value, line, None, node.size, node.height))

    def _attach(self, node: _Node) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        if not self._open:
            if self._aliased and self._size > MAX_BYTES:
                raise Unreadable(f"{TOO_LARGE} once its aliases are expanded")
            self.root = node.value
            return
        parent = self._open[-1]
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
        if isinstance(parent.value, Items):
            parent.value.append(node.value)
            parent.value.lines.append(node.line)
        elif isinstance(parent.value, Table):
            if parent.key is None:
                parent.key = self._new_key(parent.value, node)
            else:
                parent.value[parent.key], parent.key = node.value, None

    def _new_key(self, table: Table, node: _Node) -> str:
        if not isinstance(node.value, str):
            raise Unreadable("a key must be text; quote a value that starts with { or [", node.line)
        if first := table.lines.get(node.value):
            name = field_name((*self._trail(), node.value))
            raise Unreadable(f"{name}: repeated key; it is also on line {first}", node.line)
        table.lines[node.value] = node.line
        return node.value

    def _trail(self) -> Trail:
        return tuple(
            len(node.value) if isinstance(node.value, Items) else node.key or ""
            for node in self._open[:-1]
        )


def _merge(table: Table) -> None:
    """Put merged keys where `<<` stood. The table's own keys win, and then the first source's."""
    if "<<" not in table:
        return
    own = dict(table)
    table.clear()
    for key, value in own.items():
        if not isinstance(key, MergeKey):
            table[key] = value
            continue
        for source in value if isinstance(value, Items) else [value]:
            if not isinstance(source, Table):
                raise Unreadable("<< takes a mapping or a list of mappings", table.lines[key])
            for name in source:
                table.setdefault(name, source[name])
                table.lines.setdefault(name, source.lines[name])
