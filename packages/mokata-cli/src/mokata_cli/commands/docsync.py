"""`mokata docsync`."""

import os
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from textwrap import shorten
from typing import Annotated, Any

import typer

from mokata.admin import find_code_project
from mokata.docsync import CommandInfo, DocsAudit, DocsFinding, ProductInfo, audit_docs
from mokata.project import Project
from mokata.providers import load_provider
from mokata.sessions import Caller
from mokata.text import format_count, join_lines
from mokata_cli.console import JsonOption, PathOption, YesOption, prepare_project, print_result
lazy from mokata.admin import open_setup_project
lazy from mokata.docsync import Reconcile
lazy from mokata.harness import InstallScope
lazy from mokata.skills import list_bundled_commands, list_bundled_skills
lazy from mokata_cli.consent import submit_and_report


def check_docs(
    context: typer.Context,
    target: Annotated[
        str, typer.Argument(help="A page or a directory. By default, all docs.")
    ] = "",
    reconcile: Annotated[
        bool, typer.Option("--reconcile", help="Propose the fixes that are certain.")
    ] = False,
    yes: YesOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Check the docs against the code: links, paths, symbols, versions. Exit 1 if one blocks."""
    if reconcile and as_json:
        raise typer.BadParameter("Give --reconcile or --json, not both.")
    project, caller = prepare_project(find_code_project(path))
    target_path = os.path.join(path, target) if target else project.root
    get_product = partial(_build_product_facts, context.obj)
    report = audit_docs(project, target_path, get_product)
    if reconcile and _apply_fixes(project, caller, report, yes=yes):
        report = audit_docs(project, target_path, get_product)
    print_result(report, _render_report(report), as_json=as_json, exit_code=int(report.is_blocking))


def _apply_fixes(project: Project, caller: Caller, report: DocsAudit, *, yes: bool) -> bool:
    """Submit the certain fixes in `report`, and return whether there were any.

    Its imports are lazy, so a check without `--reconcile` does not load them.
    """
    request = Reconcile.from_findings(report.findings)
    if request.edits:
        with open_setup_project(project.root, InstallScope.PROJECT):
            submit_and_report(project, caller, request, yes=yes)
    return bool(request.edits)


@cache
def _build_product_facts(build_app: Callable[[], typer.Typer]) -> ProductInfo:
    counts = {
        "skills": len(list_bundled_skills()),
        "slash commands": len(list_bundled_commands()),
        "MCP tools": len(load_provider("tools")()),
    }
    return ProductInfo(_build_command_tree(typer.main.get_command(build_app())), counts)


def _build_command_tree(command: Any) -> CommandInfo:
    flags = {flag for param in command.params for flag in (*param.opts, *param.secondary_opts)}
    subcommands = getattr(command, "commands", {})
    return CommandInfo(
        frozenset({"--help", *flags}), {n: _build_command_tree(c) for n, c in subcommands.items()}
    )


def _render_report(report: DocsAudit) -> str:
    pages = format_count(report.page_count, "page")
    if not report.page_count:
        return "Nothing was checked: there is no page of Markdown or reStructuredText here."
    if not report.findings:
        return f"No drift found in {pages}."
    totals = Counter(finding.severity for finding in report.findings)
    summary = f"{', '.join(f'{n} {severity}' for severity, n in totals.items())}, in {pages} read."
    fixable = sum(bool(finding.replacement) for finding in report.findings)
    hint = [f"Next: `mokata docsync --reconcile` can mend {fixable}."] if fixable else []
    return join_lines([*map(_format_finding, report.findings), "", summary, *hint])


def _format_finding(finding: DocsFinding) -> str:
    section = f" [{shorten(finding.section, 60, placeholder='...')}]" if finding.section else ""
    fix = f" Fix: {finding.replacement}" if finding.replacement else ""
    return f"{finding.severity:<9}{finding.path}:{finding.line}{section} {finding.message}{fix}"
