"""Apply a stack as this project's configuration: `import`, `stacks install` and `team adopt`."""

import os

from mokata.config.manifest import Manifest
from mokata.config.profiles import Profile
from mokata.config.stack import validate_manifest
from mokata.errors import MokataError
from mokata.gates.rule_model import (
    RULES_DIRECTORY,
    Rule,
    get_rule_path,
    parse_rule,
    read_rules,
    render_rule,
)
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.project import MANIFEST_PATH, STATE_DIRECTORY, Project
from mokata.runs.store import list_open_run_ids
from mokata.scaffold import build_initial_manifest, is_repository, plan_support_files
from mokata.sessions.caller import Caller
from mokata.sharing.catalog import open_catalog
from mokata.sharing.manifest_merge import StackSource, merge_manifests, render_manifest_merge
from mokata.sharing.stack_file import (
    DEFAULT_STACK_FILE,
    StackFile,
    read_stack,
    render_guardrails,
    validate_stack_file,
)
from mokata.sharing.untrusted import (
    join_without_symlinks,
    make_path_portable,
    read_bounded_text,
    render_for_secret_scan,
    resolve_committed_path,
    resolve_path_argument,
)
from mokata.sharing.vault import find_vault, plan_vault_merge
from mokata.storage.documents import render_json
from mokata.storage.files import list_directory
from mokata.text import join_lines


class ImportStack(Request):
    tool = "import_stack"
    file: str
    force: bool = False

    def plan(self, project: Project, caller: Caller) -> Change:
        path = resolve_path_argument(project, caller, self.file)
        stack, name = read_stack(path), make_path_portable(project, path)
        return _plan_install(project, caller, stack, name, StackSource.FILE, force=self.force)


class InstallStack(Request):
    tool = "stacks_install"
    name: str
    source: str = ""
    force: bool = False

    def plan(self, project: Project, caller: Caller) -> Change:
        stack = open_catalog(project, caller, self.source).read_stack(self.name)
        return _plan_install(
            project, caller, stack, self.name, StackSource.CATALOG, force=self.force
        )


class AdoptTeam(Request):
    """Import a teammate's manifest, with the team's identity, and their rules and vault."""

    tool = "import_stack"
    source: str
    """A checkout, its `.mokata/`, or a stack file."""
    force: bool = False
    with_vault: bool = True

    def plan(self, project: Project, caller: Caller) -> Change:
        path = resolve_path_argument(project, caller, self.source)
        stack = _read_stack_directory(path) if os.path.isdir(path) else read_stack(path)
        name = make_path_portable(project, path)
        change = _plan_install(project, caller, stack, name, StackSource.TEAM, force=self.force)
        vault = find_vault(path) if self.with_vault and os.path.isdir(path) else None
        if vault is None:
            return change
        return _combine_changes(change, plan_vault_merge(project, caller, vault, force=self.force))


def resolve_stack_project(path: str) -> Project:
    """Return the project that contains `path`, or else the one that a stack would create."""
    project = Project.from_root(path)
    return project if is_repository(project.root) else Project.find(path) or project


def _plan_install(
    project: Project,
    caller: Caller,
    stack: StackFile,
    name: str,
    source: StackSource,
    *,
    force: bool,
) -> Change:
    current = Manifest.find(project)
    local = current or build_initial_manifest(project, Profile.STANDARD)
    merged = merge_manifests(stack.manifest, local.data, source)
    validate_manifest(Manifest(merged))
    rules = _find_changed_rules(project, stack, name, source)
    files: dict[str, str | bytes] = {
        resolve_committed_path(project, path): render_rule(rule) for path, rule in rules.items()
    }
    if current is None or merged != local.data:
        files[project.get_path(MANIFEST_PATH)] = render_json(merged)
    if not files:
        return Change(MANIFEST_PATH, f"this project has the stack {name} already", "", apply=None)
    if current and not force:
        raise MokataError(
            f"This project already has {MANIFEST_PATH}.",
            "Pass --force to see what the stack would change, and to approve that.",
        )
    if current is None:
        for path, text in plan_support_files(project, caller).items():
            files[join_without_symlinks(project.root, path)] = text.encode(errors="surrogateescape")

    def apply(transaction: Transaction) -> None:
        for path, text in files.items():
            transaction.write(path, text)

    lines = [
        f"Stack: {name}" + ("" if current else " (a new project, shown against a standard one)"),
        *render_manifest_merge(stack.manifest, local.data, merged),
        *render_guardrails(rules.values(), stack.guardrails),
        *(
            f"REPLACES the rule in {path}."
            for path in rules
            if os.path.exists(project.get_path(path))
        ),
        *(["Open runs keep their test settings."] if list_open_run_ids(project) else []),
    ]
    return Change(
        target=MANIFEST_PATH,
        summary=f"apply the stack {name}",
        preview=join_lines(lines),
        apply=apply,
        contents=(FileContent(name, render_for_secret_scan(stack.document)),),
        hashed_state=render_json(merged),
        next_step=f"Commit {STATE_DIRECTORY}/."
        + ("" if current else " `mokata setup claude` wires your coding client to it."),
    )


def _find_changed_rules(
    project: Project, stack: StackFile, name: str, source: StackSource
) -> dict[str, Rule]:
    """Return the rules of `stack` that this project lacks or has in another form, by path."""
    local_rules = read_rules(project)
    paths = {rule.subject.casefold(): path for path, rule in local_rules.items()}
    changed = {}
    for rule in stack.rules:
        path = paths.get(rule.subject.casefold()) or get_rule_path(rule.subject)
        old = local_rules.get(path)
        if old and _get_comparison_key(old) == _get_comparison_key(rule):
            continue
        local_waivers = old.waivers if old else ()
        waivers = rule.waivers if source is StackSource.TEAM else local_waivers
        changed[path] = rule.replace(waivers=waivers, author=rule.author or f"stack {name}")
    return changed


def _get_comparison_key(rule: Rule) -> tuple[object, ...]:
    return rule.value, rule.pattern, rule.enforcement, rule.paths


def _read_stack_directory(directory: str) -> StackFile:
    candidates = (
        MANIFEST_PATH,
        os.path.basename(MANIFEST_PATH),
        DEFAULT_STACK_FILE,
        f"{STATE_DIRECTORY}/{DEFAULT_STACK_FILE}",
    )
    files = (join_without_symlinks(directory, candidate) for candidate in candidates)
    file = next(filter(os.path.exists, files), None)
    if file is None:
        fix = "Name a teammate's checkout, or a file from `mokata export`."
        raise MokataError(f"{directory} has no {MANIFEST_PATH} and no {DEFAULT_STACK_FILE}.", fix)
    stack = read_stack(file)
    if file.endswith(DEFAULT_STACK_FILE):
        return stack
    rules_directory = join_without_symlinks(
        os.path.dirname(file), os.path.basename(RULES_DIRECTORY)
    )
    paths = (
        join_without_symlinks(rules_directory, name)
        for name in list_directory(rules_directory)
        if name.lower().endswith(".json")
    )
    return validate_stack_file(
        stack.replace(rules=tuple(parse_rule(read_bounded_text(p), p) for p in paths))
    )


def _combine_changes(first: Change, second: Change) -> Change:
    if not (first.apply and second.apply):
        return second if second.apply else first
    steps = first.apply, second.apply

    def apply(transaction: Transaction) -> None:
        for step in steps:
            step(transaction)

    return first.replace(
        summary=f"{first.summary}, and {second.summary}",
        preview=f"{first.preview}\n\n{second.preview}",
        apply=apply,
        contents=(*first.contents, *second.contents),
    )
