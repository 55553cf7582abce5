"""A parsed file as dicts and lists that remember their line numbers, and limits on its size."""

from collections.abc import Mapping
from dataclasses import dataclass

from pcm.domain.parsing.field_errors import FieldError, FieldPath, field_name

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
    """A mapping from a file. `lines` has the line number of each key."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


class ListWithLines(list[object]):
    """A list from a file. `lines` has the line number of each item."""

    def __init__(self) -> None:
        self.lines: list[int] = []


class MalformedFile(ValueError):
    """A file cannot be parsed. The message quotes none of its values, which may be secrets."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def line_of(tree: object, path: FieldPath) -> int | None:
    """Return the line of the value at `path`, or of its nearest parent in the file."""
    line = None
    for step in path:
        if isinstance(tree, Table) and isinstance(step, str) and step in tree:
            line, tree = tree.lines[step], tree[step]
            continue
        if isinstance(tree, ListWithLines) and isinstance(step, int) and step < len(tree):
            line, tree = tree.lines[step], tree[step]
    return line


def check_limits(value: object) -> None:
    """Raise `FieldError` if a Python value is larger or deeper than a file may be.

    A value that contains itself counts as too deep.
    """
    _bytes_left_after([value], MAX_BYTES, 0)


def _bytes_left_after(values: list[object] | tuple[object, ...], room: int, depth: int) -> int:
    if depth > MAX_DEPTH:
        raise FieldError(TOO_DEEP)
    for value in values:
        room -= 1
        if isinstance(value, str):
            room -= _utf8_length(value)
        elif isinstance(value, list | tuple):
            room = _bytes_left_after(value, room, depth + 1)
        elif isinstance(value, int | float):
            room -= 1
        elif isinstance(value, Mapping):
            room = _bytes_left_after([*value, *value.values()], room, depth + 1)
        if room < 0:
            raise FieldError(TOO_LARGE)
    return room


def _utf8_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


@dataclass(slots=True)
class _Node:
    """A value with what is needed to enforce the limits wherever an alias repeats it."""

    value: object
    line: int
    anchor: str | None = None
    size: int = 0
    """The approximate size in bytes, with aliases expanded."""
    height: int = 0
    """How many levels of collections the value has. A scalar has 0."""
    key: str | None = None
    """In a table that is being read, the key whose value comes next."""


class TreeBuilder:
    """Builds a tree from a parser's events. It raises `MalformedFile` once a limit is exceeded."""

    def __init__(self) -> None:
        self.root: object = None
        self._open: list[_Node] = []
        self._anchors: dict[str, _Node] = {}
        self._aliased = False
        self._utf8_length = 0

    @property
    def wants_key(self) -> bool:
        """Whether the next value will be a mapping's key."""
        parent = self._open[-1] if self._open else None
        return parent is not None and isinstance(parent.value, Table) and parent.key is None

    def scalar(self, text: str, line: int, anchor: str | None = None) -> None:
        size = _utf8_length(text) + 1
        self._utf8_length += size
        self._attach(_Node(text, line, anchor, size))

    def open(self, collection: Table | ListWithLines, line: int, anchor: str | None = None) -> None:
        if len(self._open) == MAX_DEPTH:
            raise MalformedFile(TOO_DEEP, line)
        self._utf8_length += 1
        self._open.append(_Node(collection, line, anchor, size=1, height=1))

    def close(self) -> None:
        node = self._open.pop()
        if isinstance(node.value, Table):
            _apply_merge_keys(node.value)
        self._attach(node)

    def alias(self, anchor: str, line: int) -> None:
        node = self._anchors.get(anchor)
        if node is None:
            raise MalformedFile("this alias has no anchor; quote a value that starts with *", line)
        self._utf8_length += node.size
        if self._utf8_length > MAX_BYTES:
            raise MalformedFile(f"{TOO_LARGE} once its aliases are expanded", line)
        if len(self._open) + node.height > MAX_DEPTH:
            raise MalformedFile(TOO_DEEP, line)
        self._aliased = True
        self._attach(_Node(node.value, line, None, node.size, node.height))

    def _attach(self, node: _Node) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        if not self._open:
            if self._aliased and self._utf8_length > MAX_BYTES:
                raise MalformedFile(f"{TOO_LARGE} once its aliases are expanded")
            self.root = node.value
            return
        parent = self._open[-1]
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
        if isinstance(parent.value, ListWithLines):
            parent.value.append(node.value)
            parent.value.lines.append(node.line)
        elif isinstance(parent.value, Table):
            if parent.key is None:
                parent.key = self._new_key(parent.value, node)
            else:
                parent.value[parent.key], parent.key = node.value, None

    def _new_key(self, table: Table, node: _Node) -> str:
        if not isinstance(node.value, str):
            raise MalformedFile(
                "a key must be text; quote a value that starts with { or [", node.line
            )
        if first := table.lines.get(node.value):
            name = field_name((*self._current_path(), node.value))
            raise MalformedFile(f"{name}: repeated key; it is also on line {first}", node.line)
        table.lines[node.value] = node.line
        return node.value

    def _current_path(self) -> FieldPath:
        return tuple(
            len(node.value) if isinstance(node.value, ListWithLines) else node.key or ""
            for node in self._open[:-1]
        )


def _apply_merge_keys(table: Table) -> None:
    """Replace YAML's `<<` key with the entries of the mappings that it names.

    The table's own keys take precedence, and then those of the earlier mapping.
    """
    if "<<" not in table:
        return
    own = dict(table)
    table.clear()
    for key, value in own.items():
        if not isinstance(key, MergeKey):
            table[key] = value
            continue
        for source in value if isinstance(value, ListWithLines) else [value]:
            if not isinstance(source, Table):
                raise MalformedFile("<< takes a mapping or a list of mappings", table.lines[key])
            for name in source:
                table.setdefault(name, source[name])
                table.lines.setdefault(name, source.lines[name])
