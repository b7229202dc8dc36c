"""Immutable typed values.

`Record` replaces a frozen dataclass, because importing `dataclasses` and generating its methods
would cost the hook more than all of its own work. `LightStrEnum` replaces `StrEnum` in the few
modules that every hook event loads, where `enum` would add a tenth to a shell command's hooks.
"""

lazy from collections.abc import Callable
lazy from typing import Any, ClassVar, Self

type Migration = Callable[[dict[str, Any]], dict[str, Any]]
type Views = frozendict[type[Record], frozendict[str, str]]

# `typing` is too slow for the hook to import, and this decorator would load it.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from enum import StrEnum as LightStrEnum
    from typing import dataclass_transform

    __all__ = ["LightStrEnum", "Record", "Views"]
else:

    class LightStrEnum(str):
        """Declare members in upper case. Each is the only instance with its value."""

        __slots__ = ()

        def __init_subclass__(cls):
            values = {name: value for name, value in vars(cls).items() if name.isupper()}
            cls.__members__ = {name: str.__new__(cls, value) for name, value in values.items()}
            for name, member in cls.__members__.items():
                setattr(cls, name, member)

        def __new__(cls, value):
            for member in cls.__members__.values():
                if member == value:
                    return member
            raise ValueError(f"{value!r} is not a valid {cls.__name__}")

    def dataclass_transform(**_options):
        return lambda cls: cls


@dataclass_transform(frozen_default=True)
class Record:
    """Declare fields as annotations, with or without a default. Defaults must be immutable.

    A field is stored and printed under its own name, unless the class keyword `keys` maps that name
    to another JSON key. A released key never changes, so a renamed field needs an entry there.

    The class keyword `views` lets two results print one nested record class differently. It maps
    that class to the fields to print, each with its JSON key. Such output cannot be loaded again.

    The class keyword `migrations` lists the functions that upgrade a stored document, starting at
    version 1. Each one adds 1 to the version that is written.
    """

    if TYPE_CHECKING:
        _fields: ClassVar[dict[str, Any]]
        _defaults: ClassVar[dict[str, Any]]
        """Each field in order, with its default or with None."""
        _required: ClassVar[set[str]]
        _json_keys: ClassVar[frozendict[str, str]]
        _migrations: ClassVar[tuple[Migration, ...]]
        _views: ClassVar[Views | None]
    _fields, _defaults, _required, _json_keys, _migrations = {}, {}, set(), frozendict(), ()
    _views = None

    def __init_subclass__(
        cls,
        keys: dict[str, str] | None = None,
        migrations: tuple[Migration, ...] = (),
        views: Views | None = None,
    ) -> None:
        cls._fields = {**cls._fields, **cls.__annotations__}
        cls._defaults = {name: getattr(cls, name, None) for name in cls._fields}
        cls._required = {name for name in cls._fields if not hasattr(cls, name)}
        if keys:
            cls._json_keys |= keys
        if migrations:
            cls._migrations = migrations
        if views:
            cls._views = views

    def __init__(self, *args: object, **kwargs: object) -> None:
        values = dict(zip(self._fields, args), **kwargs) if args else kwargs  # noqa: B905
        is_complete = self._required <= values.keys() <= self._fields.keys()
        if not is_complete or len(values) != len(args) + len(kwargs):
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._fields)}")
        self.__dict__.update(self._defaults | values)

    def replace(self, **changes: object) -> Self:
        """Return a copy with some fields changed."""
        if not changes.keys() <= self._fields.keys():
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._fields)}")
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, **changes)
        return copy

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable; use replace()")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.__dict__ == self.__dict__

    def __hash__(self) -> int:
        return hash(tuple(self.__dict__.values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.__dict__.items())
        return f"{type(self).__name__}({fields})"
