"""One file's facts, with scope lookup and reaching definitions."""

import marshal
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from mokata_graph.facts import (
    FUNCTION_SCOPES,
    MEMBER_SCOPES,
    PUBLIC_SCOPES,
    TOP_LEVEL_SCOPES,
    BindingKind,
    BindingRow,
    Expr,
    FileFacts,
    Scope,
    ScopeKind,
    Site,
    find_innermost_scope,
    get_last_name,
    strip_type_arguments,
)
from mokata_graph.languages import get_language

_PROPERTY_TAGS = ("get", "set", "getter", "setter", "lazy", "reify")


class Binding:
    """One location that binds a name."""

    def __init__(self, file: SourceFile, name: str, row: BindingRow) -> None:
        self.file = file
        self.name = name
        (
            self.kind,
            self.position,
            self.line,
            self.effective_position,
            self.value,
            self.type,
            self.opened_scope,
        ) = row
        self.lexical_scope = (
            file.scopes[self.opened_scope].parent
            if self.opened_scope
            else file.find_scope(self.position)
        )
        self.owner_scope = self.lexical_scope
        """The scope that the name belongs to."""

    @property
    def opened_kind(self) -> int | None:
        return self.file.scopes[self.opened_scope].kind if self.opened_scope else None

    @property
    def owner_kind(self) -> int:
        return self.file.scopes[self.owner_scope].kind

    @property
    def is_function(self) -> bool:
        return self.opened_kind in FUNCTION_SCOPES

    @property
    def is_property(self) -> bool:
        tags = self.file.facts.tags.get(self.opened_scope, ()) if self.is_function else ()
        return any(tag.endswith("property") or tag in _PROPERTY_TAGS for tag in tags)

    @property
    def is_symbol(self) -> bool:
        """Whether it can be a query target: not an import, a parameter or a local variable."""
        if self.kind in (
            BindingKind.IMPORT,
            BindingKind.EXPORT,
            BindingKind.OUTER,
            BindingKind.ASSIGNMENT,
        ):
            return False
        if self.owner_kind == ScopeKind.INTERFACE and not self.file.scopes[self.owner_scope].name:
            return False
        if self.kind == BindingKind.DEFINITION:
            return self.opened_kind != ScopeKind.OBJECT or self.owner_kind in TOP_LEVEL_SCOPES
        if self.owner_kind == ScopeKind.OBJECT or self.kind == BindingKind.PARAMETER:
            return False
        return self.owner_kind in PUBLIC_SCOPES

    @cached_property
    def qualified_name(self) -> str:
        return ".".join((*self.file.get_scope_names(self.owner_scope), self.name))

    @property
    def label(self) -> str:
        return f"{self.file.path}::{self.qualified_name}"


class SourceFile:
    def __init__(self, path: str, facts: FileFacts) -> None:
        self.path = path
        self.facts = facts
        self.language = get_language(path)
        self.module = self.language.get_module_key(path, facts.package)
        self._bindings: dict[str, dict[int, list[Binding]]] = {}
        self._type_checks: dict[str, list[Binding]] = {}

    @cached_property
    def scopes(self) -> list[Scope]:
        return list(map(Scope._make, self.facts.scopes))

    @cached_property
    def _starts(self) -> list[int]:
        return [scope[1] for scope in self.facts.scopes]

    def find_scope(self, position: int) -> int:
        """Return the index of the innermost scope at `position`."""
        return find_innermost_scope(self.scopes, bisect_left(self._starts, position) - 1, position)

    def find_spanning_scope(self, start: int, end: int) -> int:
        """Return the index of the innermost scope that contains `start` to `end`."""
        return next(
            i for i in self.iter_scope_chain(self.find_scope(end)) if self.scopes[i].start <= start
        )

    def iter_scope_chain(self, scope: int) -> Iterator[int]:
        """Yield `scope` and its ancestors, ending with the module scope."""
        while scope:
            yield scope
            scope = self.scopes[scope].parent
        yield 0

    def find_nearest_scope(self, scope: int, kinds: tuple[int, ...]) -> int:
        """Return the nearest scope of one of `kinds`, or else the module scope."""
        return next((i for i in self.iter_scope_chain(scope) if self.scopes[i].kind in kinds), 0)

    def get_scope_names(self, scope: int) -> tuple[str, ...]:
        """Return the names of the scopes from the module down to `scope`."""
        names: tuple[str, ...] = ()
        while scope:
            current = self.scopes[scope]
            is_extension = current.kind == ScopeKind.EXTENSION
            if (
                name := get_last_name(strip_type_arguments(current.type))
                if is_extension
                else current.name
            ):
                names = (name, *names)
            scope = current.parent
        return names

    def find_scope_binding(self, scope: int) -> Binding | None:
        """Return the binding that names `scope`, or None."""
        name = self.scopes[scope].name
        for binding in self.get_bindings(name) if name else ():
            if binding.opened_scope == scope:
                return binding
        return None

    def find_enclosing_symbol(self, position: int) -> Binding | None:
        """Return the innermost definition that contains `position`."""
        for index in self.iter_scope_chain(self.find_scope(position)):
            if (binding := self.find_scope_binding(index)) and binding.is_symbol:
                return binding
        return None

    def find_assigned_variable(self, position: int) -> Binding | None:
        """Return the top-level variable whose value contains `position`."""
        return next(
            (b for b in self.top_level_symbols if b.position < position <= b.effective_position),
            None,
        )

    @cached_property
    def top_level_symbols(self) -> list[Binding]:
        return [symbol for symbol in self.symbols if not symbol.owner_scope]

    @cached_property
    def symbols(self) -> list[Binding]:
        return [b for name in self.facts.bindings for b in self.get_bindings(name) if b.is_symbol]

    def is_star_exported(self, name: str) -> bool:
        """Return whether `import *` imports `name`. A computed `__all__` may contain any name."""
        all_tags = self.facts.tags.get(0)
        if all_tags and len(self.get_bindings("__all__")) == 1 and not self.get_sites("__all__"):
            return name in all_tags[0].split()
        return not name.startswith("_")

    def get_sites(self, name: str) -> list[Site]:
        """Return the sites of `name` in this file."""
        packed = self.facts.sites.get(name)
        return marshal.loads(packed) if packed else []

    def get_bindings(self, name: str) -> list[Binding]:
        """Return the bindings of `name` in all scopes."""
        return [binding for group in self.get_bindings_by_scope(name).values() for binding in group]

    def get_bindings_by_scope(self, name: str) -> dict[int, list[Binding]]:
        """Return the bindings of `name`, grouped by the scope that owns them."""
        if name not in self._bindings:
            packed = self.facts.bindings.get(name)
            rows = sorted(marshal.loads(packed), key=lambda row: row[3]) if packed else []
            bindings = [Binding(self, name, row) for row in rows]
            self._type_checks[name] = [b for b in bindings if b.kind == BindingKind.NARROWED]
            self._bindings[name] = self._assign_owner_scopes(
                [b for b in bindings if b.kind != BindingKind.NARROWED]
            )
        return self._bindings[name]

    def find_narrowed_type(self, name: str, position: int) -> Expr:
        """Return the type that an enclosing `isinstance` or `instanceof` narrows `name` to."""
        self.get_bindings_by_scope(name)
        for check in self._type_checks[name]:
            is_inside = check.position < position <= check.effective_position
            if is_inside and not any(
                check.position < other.position <= check.effective_position
                for other in self.get_bindings(name)
            ):
                return check.type
        return None

    def _assign_owner_scopes(self, bindings: list[Binding]) -> dict[int, list[Binding]]:
        """Move each binding to the scope that owns the name."""
        nonlocal_scopes = {
            binding.owner_scope for binding in bindings if binding.kind == BindingKind.OUTER
        }
        bindings = [binding for binding in bindings if binding.kind != BindingKind.OUTER]
        for binding in bindings:
            if binding.kind == BindingKind.FIELD:
                binding.owner_scope = (
                    self.find_nearest_scope(binding.owner_scope, MEMBER_SCOPES)
                    or binding.owner_scope
                )
            elif binding.kind == BindingKind.HOISTED:
                binding.owner_scope = self.find_nearest_scope(binding.owner_scope, FUNCTION_SCOPES)
        declaring_scopes = {
            binding.owner_scope
            for binding in bindings
            if binding.kind != BindingKind.ASSIGNMENT and binding.owner_kind not in MEMBER_SCOPES
        } - nonlocal_scopes
        groups: dict[int, list[Binding]] = {}
        for binding in bindings:
            if binding.kind == BindingKind.ASSIGNMENT or binding.owner_scope in nonlocal_scopes:
                binding.owner_scope = next(
                    (
                        i
                        for i in self.iter_scope_chain(binding.owner_scope)
                        if i in declaring_scopes
                    ),
                    0,
                )
            groups.setdefault(binding.owner_scope, []).append(binding)
        return groups

    def find_reaching_bindings(self, bindings: list[Binding], position: int) -> list[Binding]:
        """Return those of one name's `bindings` in one scope that can be active at `position`."""
        if len(bindings) == 1 and (
            self._is_hoisted(bindings[0]) or bindings[0].effective_position < position
        ):
            return bindings
        function = self.find_nearest_scope(bindings[0].owner_scope, FUNCTION_SCOPES)
        remote: list[Binding] = []
        local: list[Binding] = []
        for binding in bindings:
            is_remote = self.find_nearest_scope(binding.lexical_scope, FUNCTION_SCOPES) != function
            (remote if is_remote else local).append(binding)
        if not self.language.is_dynamic:
            hoisted = [binding for binding in local if self._is_hoisted(binding)]
            preceding = [b for b in local if b.effective_position < position and b not in hoisted]
            return preceding[-1:] or hoisted
        return remote + self._analyze_flow(local, position)

    def _analyze_flow(self, bindings: list[Binding], position: int) -> list[Binding]:
        reaching: list[Binding] = []
        dominator_position = -1
        for binding in reversed(bindings):
            is_hoisted = self._is_hoisted(binding)
            if is_hoisted or binding.effective_position < position:
                if dominator_position < 0 or (
                    is_hoisted and binding.opened_scope and reaching[-1].opened_scope
                ):
                    reaching.append(binding)
                if dominator_position < 0 and self._is_unconditional(binding, position):
                    dominator_position = binding.position
        loop_ends = [
            end
            for start, end, is_loop in self.facts.branches
            if is_loop and dominator_position < start < position <= end
        ]
        loop_end = max(loop_ends, default=0)
        return reaching + [b for b in bindings if position <= b.effective_position <= loop_end]

    def _is_hoisted(self, binding: Binding) -> bool:
        """Return whether `binding` is active in its entire scope, not only after its position."""
        if binding.kind in (BindingKind.PARAMETER, BindingKind.RECEIVER):
            return True
        if self.language.has_runtime_definitions:
            return False
        is_local = binding.owner_kind not in PUBLIC_SCOPES
        is_variable = binding.kind in (BindingKind.VARIABLE, BindingKind.ASSIGNMENT)
        return not is_variable or not (is_local or self.language.is_dynamic)

    def _is_unconditional(self, binding: Binding, position: int) -> bool:
        return not any(
            start < binding.position <= end and not start < position <= end
            for start, end, _ in self.facts.branches
        )
