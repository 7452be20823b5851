"""Turns the native module's JSON into dataclasses that have its keys as fields."""

import dataclasses
import json
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
Converter = Callable[[Any], Any]


def load(kind: type[T], text: str) -> T:
    """The JSON `text` as a `kind`, which is a dataclass or a list of one."""
    convert, value = _converter(cast(Any, kind)), json.loads(text)
    return cast(T, convert(value) if convert else value)


@cache
def _converter(kind: object) -> Converter | None:
    """What makes a `kind` from parsed JSON, or None if the JSON already is one."""
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return _dataclass_converter(kind)
    origin, parts = get_origin(kind), [part for part in get_args(kind) if part is not NoneType]
    if origin not in (list, UnionType) or (inner := _converter(parts[0])) is None:
        return None
    if origin is list:
        return lambda items: [inner(item) for item in items]
    return lambda value: None if value is None else inner(value)


def _dataclass_converter(kind: type) -> Converter:
    hints = get_type_hints(kind)
    nested = {name: inner for name, hint in hints.items() if (inner := _converter(hint))}

    def convert(fields: dict[str, Any]) -> object:
        for name, inner in nested.items():
            fields[name] = inner(fields[name])
        return kind(**fields)

    return convert
