"""The top-level commands, grouped and ordered as in `--help`. Listing them imports none."""

from collections.abc import Callable

from mokata.records import Record
lazy from mokata_cli.commands import (
    approvals,
    audit,
    bench,
    bundles,
    capabilities,
    ci_check,
    config,
    dashboards,
    docs,
    docsync,
    doctor,
    gates,
    graph,
    graph_providers,
    init,
    lanes,
    lifecycle,
    memory,
    pipeline,
    playbook,
    progress,
    release,
    rules,
    runs,
    secrets,
    skills,
    spec_check,
    specs,
    stacks,
    status,
    sync,
    team,
    test_suite,
    vault,
    verify_and_ship,
    versions,
    windows,
    wiring,
)


class Command(Record):
    load: Callable[[], Callable[..., object]]
    """Imports the command's function or group, whose docstring is the command's own help."""
    summary: str
    """Its line in the list of commands."""


COMMANDS = {
    "Every day": {
        "init": Command(lambda: init.init_project, "Make this directory a mokata project."),
        "status": Command(
            lambda: status.show_status, "Show where the work stands, and the next step."
        ),
        "test": Command(lambda: test_suite.run_test_suite, "Run the tests and record evidence."),
        "verify": Command(
            lambda: verify_and_ship.show_proof, "Show the proof, one row per criterion."
        ),
        "approve": Command(
            lambda: approvals.approve_proposal, "Read and approve what an agent proposed."
        ),
        "playbook": Command(lambda: playbook.show_playbook, "Watch the gates hold on a sample."),
        "tour": Command(lambda: docs.show_tour, "See the graph, memory and a gate at work."),
    },
    "Runs": {
        "fix": Command(lambda: runs.start_fix, "Open a run for a bug."),
        "brainstorm": Command(lambda: runs.run_brainstorm, "Open a run whose design is open."),
        "spec": Command(lambda: specs.spec, "Emit, amend, import, list or show specs."),
        "apply": Command(lambda: approvals.apply_proposal, "Commit an approved proposal."),
        "progress": Command(lambda: progress.progress, "Show a run's phases and its stage."),
        "accept": Command(
            lambda: verify_and_ship.accept_exceptions, "Accept the proof's exceptions."
        ),
        "ship": Command(lambda: verify_and_ship.ship_run, "Close the run."),
        "park": Command(lambda: runs.park_run, "Set a run aside."),
        "resume": Command(lambda: runs.resume_run, "Go back to a run."),
        "sessions": Command(lambda: windows.show_sessions, "List the runs, open and ended."),
        "baseline": Command(
            lambda: test_suite.check_baseline, "Say whether the suite is green before you start."
        ),
        "watch": Command(lambda: dashboards.watch_run, "Follow a run on a local page."),
    },
    "Planning and parallel work": {
        "plan": Command(lambda: pipeline.plan, "List, show or export approved approaches."),
        "enter": Command(lambda: pipeline.enter_phase, "Go to a phase, skipping those before it."),
        "preview": Command(lambda: pipeline.preview_phases, "List what each phase would do."),
        "decompose": Command(lambda: lanes.decompose_spec, "Split the spec's criteria into tasks."),
        "exec": Command(lambda: lanes.execute_lanes, "Show, start, merge or drop a run's lanes."),
        "worktree": Command(lambda: windows.worktree, "Give a piece of work a tree of its own."),
        "windows": Command(lambda: windows.show_windows, "List the open coding-agent windows."),
    },
    "Memory": {
        "memory": Command(lambda: memory.memory, "Show or change what the project remembers."),
        "onboard": Command(
            lambda: rules.show_onboarding_guide, "Have your agent capture the project's knowledge."
        ),
        "rules": Command(lambda: rules.rules, "Show the rules, and which are enforced."),
        "bootstrap": Command(lambda: rules.show_briefing, "Print a session's briefing."),
        "govern": Command(
            lambda: dashboards.write_govern_page, "Write a local page of the rules and memory."
        ),
    },
    "The code graph": {
        "query": Command(
            lambda: graph.run_query, "Ask who calls a symbol, or what a change breaks."
        ),
        "index": Command(lambda: graph.update_index, "Bring the code index up to date."),
        "graph": Command(lambda: graph_providers.graph, "See or choose what answers a query."),
        "lat-check": Command(
            lambda: graph.check_lat_anchors, "Compare the code's anchors with lat.md."
        ),
    },
    "Checking a change": {
        "ci-check": Command(lambda: ci_check.check_branch, "Check a branch against its specs."),
        "spec-check": Command(
            lambda: spec_check.check_saved_specs, "Check a change against saved specs."
        ),
        "docsync": Command(lambda: docsync.check_docs, "Check the docs against the code."),
    },
    "The guard": {
        "gate": Command(lambda: gates.gate, "See what the gates say, or lift one."),
        "secret": Command(lambda: secrets.secret, "Record that a flagged string is no secret."),
        "audit": Command(lambda: audit.show_audit_log, "Show or share the ledger."),
    },
    "Skills": {
        "skills": Command(lambda: skills.show_skills, "List, search or show the skills."),
        "skill": Command(lambda: skills.skill, "Write a skill of the project's own."),
        "run": Command(lambda: skills.print_skill, "Print a skill for an agent to follow now."),
        "chain": Command(lambda: skills.plan_skill_chain, "Plan several skills in a row."),
        "suggest": Command(lambda: skills.suggest_skill, "Name the skill that fits."),
        "menu": Command(lambda: skills.show_menu, "Show every command and skill on one screen."),
    },
    "Teams and sharing": {
        "team": Command(lambda: team.team, "Share memory through your team's Postgres."),
        "mode": Command(lambda: team.mode, "Show or set the mode: local or team."),
        "sync": Command(lambda: sync.sync_memory, "Exchange memory with the team's database."),
        "session": Command(lambda: bundles.session, "Save a session, or hand it over."),
        "vault": Command(lambda: vault.vault, "Share brainstorms and specs through git."),
        "stacks": Command(
            lambda: stacks.handle_stacks_action, "Browse or install ready-made configurations."
        ),
        "export": Command(lambda: stacks.export_stack, "Write the configuration to a stack file."),
        "import": Command(lambda: stacks.import_stack, "Take the configuration from a stack file."),
    },
    "Set-up and diagnosis": {
        "setup": Command(lambda: wiring.set_up_client, "Wire mokata into a coding client."),
        "unsetup": Command(lambda: wiring.remove_client, "Take mokata out of a coding client."),
        "reconfigure": Command(
            lambda: lifecycle.reconfigure_project, "Change the profile, tools or wiring."
        ),
        "reset": Command(
            lambda: lifecycle.reset_project, "Remove .mokata/ and the clients' wiring."
        ),
        "harness": Command(
            lambda: wiring.show_client_matrix, "Show what mokata can do in each client."
        ),
        "config": Command(lambda: config.config, "List, read or change the settings."),
        "validate": Command(lambda: config.check_manifest, "Check the manifest."),
        "route": Command(lambda: config.show_routes, "Show which tool a capability resolves to."),
        "detect": Command(
            lambda: config.show_detected_tools, "Show which known tools are present."
        ),
        "coverage": Command(
            lambda: capabilities.show_coverage, "Show which capabilities have a tool."
        ),
        "mcp": Command(lambda: capabilities.list_mcp_servers, "List the external MCP servers."),
        "budget": Command(
            lambda: capabilities.show_budget, "Show mokata's cost in an agent's context."
        ),
        "doctor": Command(lambda: doctor.run_doctor, "Find what is wrong here, and its fix."),
        "repair": Command(lambda: doctor.repair_state, "Mend stored files that cannot be read."),
        "bench": Command(lambda: bench.run_bench, "Time the hot paths in this project."),
        "docs": Command(lambda: docs.show_docs, "Find a page of the manual."),
        "version": Command(
            lambda: versions.show_version, "Print the version, and how it was installed."
        ),
        "upgrade": Command(lambda: versions.upgrade_mokata, "Reinstall mokata from its source."),
        "migrate": Command(
            lambda: versions.explain_migration, "Say how to leave a removed storage channel."
        ),
    },
    "Releasing mokata": {
        "release-check": Command(lambda: release.run_release_check, "Check every version field."),
        "release-notes-check": Command(
            lambda: release.run_release_notes_check, "Check the release notes."
        ),
        "branch-protection-check": Command(
            lambda: release.run_branch_protection_check, "Check a branch on GitHub."
        ),
    },
}
COMMAND_NAMES = tuple(name for commands in COMMANDS.values() for name in commands)
