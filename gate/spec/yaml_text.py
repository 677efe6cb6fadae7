"""YAML as people write it, within limits, with the line of each mistake."""

import re
from typing import Any, ClassVar, TypeVar

import msgspec
import yaml

from gate.errors import GateError
from gate.spec import mistakes

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 100_000
"""Counted with every alias expanded."""
MAX_DEPTH = 32

Kind = TypeVar("Kind")


class _Loader(yaml.SafeLoader):
    """YAML 1.2's plain values: 1e-3 is a number, and `no`, 010, 1:30 and 2027-01-01 are text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"nested more than {MAX_DEPTH} deep", problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,17})",
    "float": r"[-+]?((\.[0-9]+|[0-9]+\.[0-9]*)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None)


class _Dumper(yaml.SafeDumper):
    """Quotes text such as 1e3, which only YAML 1.2 reads as a number."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+.\d][-+.\deE]*$"), list("-+.0123456789"))


def load(text: str | bytes, name: str) -> Any:
    """The document's values; `name` is for messages."""
    return _read(text, name)[1]


def dump(document: object) -> str:
    """Text that `load` reads back as the same values."""
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def convert(text: str | bytes, name: str, kind: type[Kind]) -> Kind:
    """The document as a msgspec type."""
    document = load(text, name)
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError:
        raise mistake(text, name, *mistakes.first(kind, document)) from None


def mistake(text: str | bytes, name: str, place: mistakes.Place, problem: str) -> GateError:
    """The error for a problem at a place in the document."""
    node, line = _read(text, name)[0], 0
    for step in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            key, node = next((pair for pair in reversed(node.value) if pair[0].value == str(step)), (node, None))
            line = key.start_mark.line
    key_path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
    return GateError(f"{name}, line {line + 1}: {key_path + ': ' if key_path else ''}{problem}")


def _read(text: str | bytes, name: str) -> tuple[yaml.Node | None, Any]:
    if len(text) > MAX_CHARACTERS:
        raise GateError(f"{name}: over the limit of {MAX_CHARACTERS:,} characters for a YAML file.")
    try:
        loader = _Loader(text)  # type: ignore[arg-type]
        node = loader.get_single_node()
        if node is None:
            return None, None
        _vet(node)
        return node, loader.construct_document(node)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        unquoted = "alias" in str(error) or re.search(r"\btag\b|[\[,] ?![\w.*]", str(error))
        hint = " Put quotes round a glob that starts with *, { or !." if unquoted else ""
        raise GateError(f"{name}{line}: not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise GateError(f"{name}: not valid YAML: {str(error).splitlines()[0]}. Save it as plain UTF-8 text.") from None


def _vet(root: yaml.Node) -> None:
    """Refuse an alias that expands past the limits, and a repeated key, which would silently replace the first."""
    pending, seen = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        children = [] if isinstance(node, yaml.ScalarNode) else node.value
        if isinstance(node, yaml.MappingNode):
            keys: set[object] = set()
            for key, _ in children:
                if isinstance(key, yaml.ScalarNode) and key.value in keys:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key '{key.value}' is repeated", problem_mark=key.start_mark
                    )
                keys.add(key.value if isinstance(key, yaml.ScalarNode) else key)
            children = [part for pair in children for part in pair]
        seen += len(children)
        if seen > MAX_VALUES or depth > MAX_DEPTH:
            problem = f"it expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        pending += [(child, depth + 1) for child in children]
