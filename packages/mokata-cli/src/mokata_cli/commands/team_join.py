"""The steps of `mokata team join`. Each step is gated separately and is idempotent."""

import os

import typer

from mokata.admin.doctor import diagnose_project
from mokata.config import MemoryMode
from mokata.diagnostics import DiagnosticLevel
from mokata.errors import InvalidInputError, MokataError, RefusedError
from mokata.govern import Request
from mokata.memory import ItemFilter, LocalMemory
from mokata.project import Project
from mokata.sessions import Caller
from mokata.sharing import AdoptTeam, MergeVault, find_vault
from mokata.team import (
    ConnectionErrorKind,
    ConnectTeam,
    DatabaseUnavailableError,
    SetAuditConsent,
    SetMode,
    describe_audit_consent,
    get_dsn_variable,
    get_project_id,
    is_database_configured,
    is_team_mode,
    sync_team_memory,
)
from mokata.text import format_count
from mokata_cli.consent import EXIT_AWAITING_APPROVAL, submit_and_report
from mokata_cli.console import print_text
from mokata_cli.render_checks import render_checks

_STEPS = ("adopt", "connect", "activate", "vault", "onboard", "consent", "doctor")


class TeamJoiner:
    """Runs the join steps in order, and prints the outcome of each."""

    def __init__(self, project: Project, caller: Caller, *, yes: bool, force: bool) -> None:
        self._project, self._caller, self._yes, self._force = project, caller, yes, force
        self._failure: DatabaseUnavailableError | None = None

    def run_steps(self, source: str, dsn_env: str, vault: str) -> None:
        """Run every step, then raise the connection error if a configured database failed."""
        self._adopt_stack(source)
        name = dsn_env or get_dsn_variable(self._project)
        self._print_step_heading("connect")
        self._submit_request(ConnectTeam(name))
        self._activate_team_mode()
        self._merge_vault(vault)
        self._pull_memory()
        self._print_step_heading("consent")
        self._submit_optional(SetAuditConsent(granted=True))
        self._run_diagnostics()
        state = "NOT CONNECTED" if self._failure else "CONNECTED"
        print_text(
            f"\nYou are wired to project {get_project_id(self._project)} through ${name}: {state}."
        )
        print_text(f"Mode: {'team' if is_team_mode(self._project) else 'local'}.")
        print_text(describe_audit_consent(self._project))
        print_text("`mokata team disconnect` undoes this.")
        if self._failure and not self._is_unconfigured(self._failure):
            raise self._failure

    def _adopt_stack(self, source: str) -> None:
        self._print_step_heading("adopt")
        if os.path.exists(source):
            try:
                self._submit_request(AdoptTeam(source, self._force))
            except MokataError as error:
                # A project that is not in the team would continue under its own id and share
                # nothing.
                if isinstance(error, RefusedError) or not is_team_mode(self._project):
                    raise
                print_text(f"Skipped: {error}")
        elif self._project.exists():
            print_text(f"Skipped: {f'there is no {source}' if source else 'no source was given'}.")
        else:
            fix = "Name a teammate's checkout or stack file, or run this in a clone of theirs."
            raise InvalidInputError("There is no stack to adopt, and no project here.", fix)

    def _activate_team_mode(self) -> None:
        self._print_step_heading("activate")
        try:
            self._submit_request(SetMode(MemoryMode.TEAM))
        except DatabaseUnavailableError as error:
            self._failure = error
            print_text(f"{'Skipped' if self._is_unconfigured(error) else 'FAILED'}: {error}")

    def _merge_vault(self, vault: str) -> None:
        self._print_step_heading("vault")
        if os.path.isdir(vault) and find_vault(vault):
            self._submit_optional(MergeVault(vault, self._force))
        else:
            print_text(
                f"Skipped: {f'there is no vault in {vault}' if vault else 'no --vault was given'}."
            )

    def _pull_memory(self) -> None:
        self._print_step_heading("onboard")
        if self._failure:
            print_text("Skipped: not connected.")
            return
        sync_team_memory(self._project, self._caller)
        with LocalMemory(self._project) as memory:
            item_count = format_count(len(memory.select(ItemFilter())), "item")
        print_text(
            f"Memory has {item_count}. `mokata memory` lists them, and `mokata onboard` adds more."
        )

    def _run_diagnostics(self) -> None:
        self._print_step_heading("doctor")
        if self._failure:
            print_text("Skipped: not connected.")
            return
        findings = [
            c
            for c in diagnose_project(self._project)
            if c.level in (DiagnosticLevel.WARNING, DiagnosticLevel.ERROR)
        ]
        print_text(render_checks(findings) or "Nothing is wrong.")

    def _is_unconfigured(self, error: DatabaseUnavailableError) -> bool:
        return error.kind is ConnectionErrorKind.DRIVER or not is_database_configured(self._project)

    def _print_step_heading(self, step: str) -> None:
        print_text(f"\n[{_STEPS.index(step) + 1}/{len(_STEPS)}] {step}")

    def _submit_request(self, request: Request) -> None:
        submit_and_report(self._project, self._caller, request, yes=self._yes)

    def _submit_optional(self, request: Request) -> None:
        """Submit `request`, and continue the join if the person declines it."""
        try:
            self._submit_request(request)
        except typer.Exit as exit_error:
            if exit_error.exit_code == EXIT_AWAITING_APPROVAL:
                raise
