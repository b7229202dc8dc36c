"""`mokata doctor`: what is wrong with a project, each finding with its fix."""

from collections.abc import Callable, Iterator
from functools import partial

from mokata.admin import repair, rule_listing
from mokata.admin.doctor import manifest, test_commands
from mokata.admin.secret_ignores import list_secret_ignores
from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.errors import MokataError
from mokata.git.repo import Repo
from mokata.git.status_snapshot import take_status_snapshot
from mokata.harness import skill_discovery
from mokata.harness.diagnostics import NOT_WIRED_CHECK, ProbeLevel, check_wiring
from mokata.ledger.audit import check_chain
from mokata.memory import overview
from mokata.project import MANIFEST_PATH, STATE_DIRECTORY, Project
from mokata.sharing import vault
from mokata.team import diagnostics
from mokata.text import format_count, format_list
from mokata.workflow.specs import listing


def diagnose_project(project: Project, *, probe: bool = False) -> tuple[Diagnostic, ...]:
    """Run every check. With `probe`, also start the hooks, MCP server, graph and test runner."""
    check_functions: dict[str, Callable[[Project], Iterator[Diagnostic]]] = {
        "git": _diagnose_git,  # first, so that its failure is not attributed to another check
        "manifest": manifest.diagnose_manifest,
        "stored files": repair.diagnose_stored_files,
        "ledger": _diagnose_ledger,
        "secret ignores": _diagnose_ignores,
        "specs": listing.diagnose_specs,
        "rules": rule_listing.diagnose_rule_tiers,
        "memory": overview.diagnose_memory,
        "vault": vault.diagnose_vault,
        "team": diagnostics.check_team,
        "skills": skill_discovery.check_skill_discovery,
        "wiring": partial(_diagnose_wiring, probe=probe),
    }
    if probe:
        check_functions["code_graph"] = manifest.probe_graph_adapters
        check_functions["tests"] = test_commands.diagnose_test_commands
    checks: list[Diagnostic] = []
    for subject, run_checks in check_functions.items():
        try:
            checks += run_checks(project)
        except MokataError as error:
            # one error can fail several checks
            if all(check.message != error.cause for check in checks):
                checks.append(Diagnostic(DiagnosticLevel.ERROR, subject, error.cause, error.fix))
        except OSError as error:
            checks.append(
                Diagnostic(DiagnosticLevel.ERROR, subject, f"{error}.", "Make it readable.")
            )
    return tuple(checks)


def _diagnose_wiring(project: Project, probe: bool) -> Iterator[Diagnostic]:
    """A project may use only `verify` and CI, so a missing client is just a warning."""
    depth = ProbeLevel.PROGRAMS if probe else ProbeLevel.NOTHING
    for check in check_wiring(project.root, depth, prompts=False):  # "skills" has those
        yield check.replace(level=DiagnosticLevel.WARNING) if check == NOT_WIRED_CHECK else check


def _diagnose_git(project: Project) -> Iterator[Diagnostic]:
    repo = Repo.find(project.root)
    if repo is None:
        message = "this is no repository. The gates work, but `mokata verify` cannot."
        yield Diagnostic(DiagnosticLevel.WARNING, "git", message, "Run `git init`, and commit.")
        return
    repo.check_health()
    take_status_snapshot(repo)  # the hook's own query, which also reads the index and HEAD's commit
    if repo.find_ignored([MANIFEST_PATH]):
        message = f"it ignores {MANIFEST_PATH}, so teammates and CI do not get the gates."
        yield Diagnostic(
            DiagnosticLevel.INFO,
            "git",
            message,
            f"To share them, stop ignoring {STATE_DIRECTORY}/.",
        )


def _diagnose_ledger(project: Project) -> Iterator[Diagnostic]:
    chain = check_chain(project)
    if chain.errors:
        fix = "Something other than mokata changed it. Restore it from a backup if you have one."
        yield Diagnostic(
            DiagnosticLevel.ERROR,
            "ledger",
            f"the hash chain is broken: {format_list(chain.errors)}.",
            fix,
        )
    elif chain.unverified:
        last = format_list([str(seq) for seq in chain.unverified])
        message = f"its head was damaged, so entries may have been cut off after number {last}."
        yield Diagnostic(
            DiagnosticLevel.WARNING, "ledger", message, "Compare it with a backup if you have one."
        )
    else:
        yield Diagnostic(
            DiagnosticLevel.OK,
            "ledger",
            f"{format_count(chain.entry_count, 'entry', 'entries')}, chain intact",
        )


def _diagnose_ignores(project: Project) -> Iterator[Diagnostic]:
    if ignores := list_secret_ignores(project):
        inert_count = sum(ignore.inert for ignore in ignores)
        fix = "`mokata secret ignores` shows those that can go." if inert_count else ""
        message = f"{len(ignores) - inert_count} active, {inert_count} inert"
        yield Diagnostic(DiagnosticLevel.INFO, "secret ignores", message, fix)
