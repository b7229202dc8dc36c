"""Compute which files a `find` expression selects, and simulate its actions."""

import os
from collections.abc import Callable

from mokata_hooks.shell import globs
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import parse_int
from mokata_hooks.shell.programs import FIND_EXEC_ACTIONS, FIND_WRITE_ACTIONS
from mokata_hooks.shell.state import UNKNOWN
lazy from mokata_hooks.shell.commands.xargs import run_commands

PRIMARIES_WITHOUT_VALUE = (
    *("-print", "-print0", "-delete", "-prune", "-empty", "-ls", "-quit", "-true", "-false"),
    *("-depth", "-xdev", "-mount", "-follow", "-readable", "-writable", "-executable"),
)
GLOBAL_OPTIONS = ("-maxdepth", "-mindepth", "-depth", "-xdev", "-mount", "-follow", "-true")


class FindEntry:
    def __init__(self, name: str, path: str, is_directory: bool) -> None:
        self.name = name
        self.path = path
        self.is_directory = is_directory
        self.is_certain = True
        """False once a test that is not modelled has been assumed to be true."""
        self.is_pruned = False


EntryPredicate = Callable[[FindEntry], bool]


def run_find_search(call: Call) -> str:
    """Evaluate the `find` expression of `call`, and return its output."""
    args = [arg for arg in call.args if arg not in ("-H", "-L", "-P", "-E")]
    root_count = next(
        (i for i, arg in enumerate(args) if arg.startswith("-") or arg in "(!"), len(args)
    )
    search = _Search(call, args[root_count:])
    for start in args[:root_count] or ["."]:
        search.visit(start)
    # There may be files that were made meanwhile, or that the walk did not reach.
    unknown_suffix = UNKNOWN if call.findings.is_opaque else ""
    return search.run_actions() + unknown_suffix


class _Search:
    def __init__(self, call: Call, expression: list[str]) -> None:
        self.call = call
        self.tokens = expression[::-1]
        self.actions: list[tuple[list[str], list[FindEntry]]] = []
        self.depths = {"-mindepth": 0, "-maxdepth": 1000}
        self.predicate = self._parse_disjunction()
        if not self.actions:
            selects, prints = self.predicate, self._add_action(["-print"])
            self.predicate = lambda entry: selects(entry) and prints(entry)

    def _parse_disjunction(self) -> EntryPredicate:
        choices: list[list[EntryPredicate]] = [[]]
        while self.tokens and (token := self.tokens.pop()) != ")":
            if token in ("-o", "-or"):
                choices.append([])
            elif token not in ("-a", "-and"):
                choices[-1].append(self._parse_primary(token))
        return lambda entry: any(all(test(entry) for test in tests) for tests in choices)

    def _parse_primary(self, token: str) -> EntryPredicate:
        if token == "(":
            return self._parse_disjunction()
        if token in ("!", "-not") and self.tokens:
            negated = self._parse_primary(self.tokens.pop())
            return lambda entry: not negated(entry) or not entry.is_certain
        if token in FIND_EXEC_ACTIONS:
            command = [token]
            while self.tokens and command[-1] != ";" and command[-2:] != ["{}", "+"]:
                command.append(self.tokens.pop())
            return self._add_action(command)
        value = self.tokens.pop() if self.tokens and token not in PRIMARIES_WITHOUT_VALUE else ""
        if token in (*FIND_WRITE_ACTIONS, "-print", "-print0", "-printf", "-ls"):
            return self._add_action([token, value])
        if token in self.depths:
            self.depths[token] = parse_int(value) or 0
        return lambda entry: self._evaluate_primary(token, value, entry)

    def _add_action(self, argv: list[str]) -> EntryPredicate:
        selected: list[FindEntry] = []
        self.actions.append((argv, selected))

        def select(entry: FindEntry) -> bool:
            selected.append(entry)
            # What comes after a command depends on how that command ends.
            entry.is_certain &= argv[0] not in FIND_EXEC_ACTIONS or not self._is_followed(argv)
            return True

        return select

    def _is_followed(self, argv: list[str]) -> bool:
        return argv is not self.actions[-1][0]

    def _evaluate_primary(self, token: str, value: str, entry: FindEntry) -> bool:
        files = self.call.files
        if token in ("-name", "-iname", "-path", "-ipath", "-wholename") and UNKNOWN not in value:
            text = entry.name.rpartition("/")[2] if token in ("-name", "-iname") else entry.name
            ignores_case = token.startswith("-i")
            return globs.matches_glob(
                *((value.lower(), text.lower()) if ignores_case else (value, text))
            )
        if token == "-type" and value in ("f", "d", "l"):
            return value == (
                "d" if entry.is_directory else "l" if files.is_link(entry.path) else "f"
            )
        if token == "-empty":
            return not (
                files.list_names(entry.path) if entry.is_directory else files.read(entry.path)
            )
        entry.is_pruned |= token == "-prune"
        entry.is_certain &= token in (*GLOBAL_OPTIONS, "-prune")
        return True

    def visit(self, start: str) -> None:
        files = self.call.files
        root = self.call.resolve_path(start, follow=False)
        if files.is_missing(root):
            return
        pruned: set[str] = set()
        if not self._visit_entry(FindEntry(start, root, files.is_directory(root)), 0):
            return
        for name, is_directory in files.walk(root, pruned=pruned):
            entry = FindEntry(f"{start.rstrip('/')}/{name}", f"{root}/{name}", is_directory)
            if not self._visit_entry(entry, name.count("/") + 1):
                pruned.add(name)

    def _visit_entry(self, entry: FindEntry, depth: int) -> bool:
        if depth >= self.depths["-mindepth"]:
            self.predicate(entry)
        return entry.is_directory and not entry.is_pruned and depth < self.depths["-maxdepth"]

    def run_actions(self) -> str:
        outputs = []
        findings = self.call.findings
        for argv, entries in self.actions:
            outputs.append(self._run_action(argv, [entry for entry in entries if entry.is_certain]))
            # With a test that is not modelled, any file could be named: mokata's are left out.
            uncertain = [
                entry
                for entry in entries
                if not entry.is_certain and "/.mokata/" not in entry.path + "/"
            ]
            if uncertain:
                findings.conditional_depth += 1
                self._run_action(argv, [entry for entry in uncertain if "/." not in entry.name[1:]])
                findings.conditional_depth -= 1
                outputs.append(UNKNOWN)
        return "".join(outputs)

    def _run_action(self, argv: list[str], entries: list[FindEntry]) -> str:
        call = self.call
        if argv[0] in ("-print", "-print0"):
            return "".join(entry.name + "\n" for entry in entries)
        if argv[0] in FIND_EXEC_ACTIONS:
            return self._run_exec(argv, entries)
        if argv[0] == "-delete":
            for entry in reversed(entries):
                if not entry.is_directory or not call.files.list_names(entry.path):
                    call.files.remove(entry.path)
            return ""
        if argv[0] in FIND_WRITE_ACTIONS:
            call.files.write(call.resolve_path(argv[1]), UNKNOWN)
        return UNKNOWN

    def _run_exec(self, argv: list[str], entries: list[FindEntry]) -> str:
        template = argv[1:-1]
        if argv[0].endswith("dir"):
            names = ["./" + os.path.basename(entry.path) for entry in entries]
            directories = [os.path.dirname(entry.path) for entry in entries]
        elif argv[-1] == "+" and entries:
            return run_commands(self.call, [template[:-1] + [entry.name for entry in entries]])
        else:
            names, directories = [entry.name for entry in entries], None
        commands = [[arg.replace("{}", name) for arg in template] for name in names]
        return run_commands(self.call, commands, directories)
