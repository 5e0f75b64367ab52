"""YAML in and out, with every scalar kept as text and every node's line kept for errors."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import events
from ruamel.yaml.cyaml import CEmitter, CParser  # type: ignore[attr-defined]
from ruamel.yaml.error import MarkedYAMLError, YAMLError

MAX_DEPTH = 32
MAX_ENTRIES = 10_000  # in one list or mapping
MAX_NODES = 500_000
MAX_TEXT = 20_000_000  # characters, once aliases are expanded

Location = tuple[str | int, ...]
_NULLS = ("", "~", "null", "Null", "NULL")
_FENCED = re.compile(r"(\s*```\w*[ \r]*\n)(.*\n)```", re.DOTALL)
_JSON_COMMENT = re.compile(r"(^|\s)// ")
_HALVES = re.compile(r"\\\\|((?:\\u[dD][89a-fA-F][0-9a-fA-F]{2})+)")
# What JSON takes as it is, and YAML refuses or reads as the end of a line.
_ONLY_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
# What some YAML 1.1 or 1.2 reader would take for something other than text.
_NEEDS_QUOTES = re.compile(
    r"|~|=|<<|null|y|n|yes|no|on|off|true|false|[-+]?\.(inf|nan)|[-+]?0[xob]\w+"
    r"|[-+.]*\d[-+\d.:_etz ]*",
    re.IGNORECASE,
)


class YamlProblem(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause


class Mapping(dict[str, Any]):
    """A mapping that knows the line of each key."""

    __slots__ = ("lines",)
    lines: dict[str, int]


class Sequence(list[Any]):
    """A list that knows the line of each entry."""

    __slots__ = ("lines",)
    lines: list[int]


def load(data: bytes, most: int = MAX_ENTRIES) -> Any:
    """Read one YAML or JSON document. A key with no value counts as left out."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise YamlProblem(line, "this is not UTF-8 text; save the file as UTF-8") from None
    if fenced := _FENCED.fullmatch(text.rstrip()):  # as copied from a chat
        text = "\n" * fenced[1].count("\n") + fenced[2]
    if text.lstrip().startswith(("{", "[")):  # JSON may escape a character in halves; YAML may not
        text = _HALVES.sub(_join_halves, text)
        text = _ONLY_IN_JSON.sub(lambda raw: f"\\u{ord(raw[0]):04x}", text)
    try:
        return _Reader(text, most).document()
    except MarkedYAMLError as error:
        raise _syntax(text, error) from None
    except YAMLError as error:
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        raise YamlProblem(line, f"not valid YAML: {str(error).splitlines()[0]}") from None


def _syntax(text: str, error: MarkedYAMLError) -> YamlProblem:
    """The parser's words, unless a character that nobody can see is the likely cause."""
    number = error.problem_mark.line
    lines = text.split("\n", number + 1)[max(number - 1, 0) : number + 1]
    if re.match(r" *\t", lines[-1] if lines else ""):
        cause = "a tab indents this line; use spaces"
    elif any("\xa0" in line for line in lines):
        cause = "this line or the one above has a no-break space; type a plain space instead"
    elif text.rstrip().endswith(("}", "]")) and (comment := _JSON_COMMENT.search(text)):
        number, cause = text.count("\n", 0, comment.end()), "start a comment with #, not //"
    else:
        cause = " ".join(filter(None, [error.problem, error.context]))
    return YamlProblem(number + 1, f"not valid YAML: {cause}")


def _join_halves(match: re.Match[str]) -> str:
    """A half on its own, left by a program that cut a text short, becomes a question mark."""
    return json.loads(f'"{match[1]}"').encode(errors="replace").decode() if match[1] else match[0]


def line_of(tree: Any, location: Location) -> int:
    """The line of the node at `location`, or of the nearest one above it that exists."""
    line = 1
    for step in location:
        try:
            line = tree.lines[step]
            tree = tree.get(step) if isinstance(tree, dict) else tree[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line


class _Reader:
    """Builds the tree from the parser's events, and stops as soon as a limit is passed."""

    def __init__(self, text: str, most: int) -> None:
        self.most = most
        self.next = CParser(text).get_event
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.nodes = self.text = 0

    def document(self) -> Any:
        tree = None
        while not isinstance(event := self.next(), events.StreamEndEvent):
            if isinstance(event, events.NodeEvent) and (found := self.node(event, 0)) is not None:
                if tree is not None:
                    raise _at(event, "a second document starts here; keep one document a file")
                tree = found
        return tree

    def node(self, event: Any, depth: int) -> Any:
        nodes = self.nodes
        text = self.text
        kind = type(event)
        self.nodes += 1
        if depth > MAX_DEPTH:
            raise _at(event, f"nested more than {MAX_DEPTH} levels deep")
        if getattr(event, "tag", None):  # `! grep x` would silently become `grep x`
            raise _at(event, "YAML takes a leading '!' for a tag; put quotes around the text")
        if kind is events.ScalarEvent:
            self.text += len(event.value)
            value: Any = None if not event.style and event.value in _NULLS else event.value
        elif kind is events.MappingStartEvent:
            value = self.mapping(depth + 1)
        elif kind is events.SequenceStartEvent:
            value = self.sequence(depth + 1)
        elif event.anchor in self.anchors:
            value, more_nodes, more_text = self.anchors[event.anchor]
            self.nodes += more_nodes
            self.text += more_text
        else:
            raise _at(event, f"*{event.anchor} names no anchor; quote text that starts with '*'")
        if self.nodes > MAX_NODES or self.text > MAX_TEXT:
            raise _at(event, f"too large: over {MAX_NODES:,} values or {MAX_TEXT:,} characters")
        if event.anchor and kind is not events.AliasEvent:
            self.anchors[event.anchor] = (value, self.nodes - nodes, self.text - text)
        return value

    def sequence(self, depth: int) -> Sequence:
        entries = Sequence()
        entries.lines = []
        while type(event := self.next()) is not events.SequenceEndEvent:
            if len(entries) == self.most:
                raise _at(event, f"a list may hold at most {self.most:,} entries")
            if (value := self.node(event, depth)) is not None:
                entries.append(value)
                entries.lines.append(event.start_mark.line + 1)
        return entries

    def mapping(self, depth: int) -> Mapping:
        pairs = Mapping()
        pairs.lines = {}
        while type(event := self.next()) is not events.MappingEndEvent:
            if type(event) is not events.ScalarEvent:
                raise _at(event, "a key must be plain text")
            if len(pairs.lines) == self.most:
                raise _at(event, f"a mapping may hold at most {self.most:,} keys")
            key = event.value
            value = self.node(self.next(), depth)
            if key in pairs.lines:
                raise _at(event, f"the key {key!r} is repeated (first on line {pairs.lines[key]})")
            pairs.lines[key] = event.start_mark.line + 1
            if value is not None:
                pairs[key] = value
        merged = pairs.pop("<<", [])
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise YamlProblem(pairs.lines["<<"], "'<<' can only merge a mapping")
            pairs.update({k: v for k, v in source.items() if k not in pairs})
        return pairs


def _at(event: Any, cause: str) -> YamlProblem:
    return YamlProblem(event.start_mark.line + 1, cause)


def dump(tree: Any) -> bytes:
    """Block style, keys in the given order, long text unfolded: made to be read in a diff."""
    out = io.StringIO()
    emitter = CEmitter(out, allow_unicode=True, width=2**30)
    emitter.emit(events.StreamStartEvent())
    emitter.emit(events.DocumentStartEvent(explicit=False))
    for event in _events(tree):
        emitter.emit(event)
    emitter.emit(events.DocumentEndEvent(explicit=False))
    emitter.emit(events.StreamEndEvent())
    return out.getvalue().encode()


def _events(node: Any) -> Iterator[Any]:
    if isinstance(node, dict):
        yield events.MappingStartEvent(None, None, True, flow_style=False)
        for key, value in node.items():
            yield from _events(key)
            yield from _events(value)
        yield events.MappingEndEvent()
    elif isinstance(node, list):
        yield events.SequenceStartEvent(None, None, True, flow_style=False)
        for value in node:
            yield from _events(value)
        yield events.SequenceEndEvent()
    elif isinstance(node, str):
        style = "|" if "\n" in node else "'" if _NEEDS_QUOTES.fullmatch(node) else None
        yield events.ScalarEvent(None, None, (True, True), node, style=style)
    else:
        yield events.ScalarEvent(None, None, (True, False), json.dumps(node))
