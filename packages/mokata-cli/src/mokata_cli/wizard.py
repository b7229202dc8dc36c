"""The prompts of `init` and `reconfigure`. They only build a request for the write gate."""

import shutil
from importlib.util import find_spec

from mokata.admin import (
    InitRequest,
    ReconfigureRequest,
    SetConfigRequest,
    get_extra_install_hint,
    get_install_hint,
    is_tool_installed,
)
from mokata.config import (
    OPTIONAL_TOOLS,
    PROFILE_TOOLS,
    TOOL_CATALOG,
    Manifest,
    Profile,
    list_wired_tools,
    switch_profile,
    validate_manifest,
)
from mokata.errors import MokataError
from mokata.harness import CLAUDE, CLIENTS, InstallScope, InstallTarget, is_client_wired
from mokata.memory import (
    DEFAULT_EMBEDDING_MODEL,
    MODEL2VEC_EMBEDDER,
    ReembedMemory,
    find_model_directory,
    get_enabled_types,
)
from mokata.project import Project
from mokata.scaffold import build_initial_manifest
from mokata.sessions import Caller
from mokata_cli import prompts
from mokata_cli.consent import submit_and_report
from mokata_cli.console import print_heading, print_stderr

_PROFILE_DESCRIPTIONS: dict[str, str] = {
    Profile.STANDARD: "the gates, memory and the built-in code graph",
    Profile.MINIMAL: "only the gates",
    Profile.FULL: "standard, and other graph programs where they are installed",
    Profile.CUSTOM: "full, as a start for editing the manifest by hand",
}
_PURPOSES = {"code_graph": "to answer questions about the code", "memory_store": "for team memory"}
_NO_CLIENT, _PGVECTOR = "none", "pgvector"


def prompt_for_init(project: Project, request: InitRequest, *, has_profile: bool) -> InitRequest:
    """Complete `request` by prompting for each value that no option has set."""
    request.check_preconditions(project)
    print_heading(f"Setting up mokata in {project.root}", err=True)
    print_stderr(
        "Enter takes the answer in brackets. Nothing is written until you approve the plan."
    )
    profile = request.profile if has_profile else _prompt_for_profile(request.profile)
    detected = build_initial_manifest(project, profile).get_setting("baseline.test_command")
    print_heading("\nWhich command runs the tests? All evidence comes from it.", err=True)
    command = prompts.prompt_text(
        "Command" if detected else "Command (Enter leaves it for later)", detected
    )
    offered = () if profile is Profile.MINIMAL else OPTIONAL_TOOLS
    add = _prompt_for_tools(
        project, [name for name in offered if name not in PROFILE_TOOLS[profile]]
    )
    client = request.client or _prompt_for_client()
    print_heading("\nThe plan", err=True)
    return request.replace(profile=profile, test_command=command, add=add, client=client)


def prompt_for_reconfigure(project: Project, scope: InstallScope) -> ReconfigureRequest:
    """Build a request by prompting for the profile, the tools and the client's wiring."""
    manifest = Manifest.read(project)
    current = validate_manifest(manifest).profile
    print_stderr("Enter keeps what you have. Nothing is written until you approve the difference.")
    profile = _prompt_for_profile(current if current in _PROFILE_DESCRIPTIONS else Profile.CUSTOM)
    wired = list_wired_tools(manifest if profile == current else switch_profile(manifest, profile))
    in_use = [
        name for name in OPTIONAL_TOOLS if name in wired and is_tool_installed(name, project.root)
    ]
    remove = tuple(
        name for name in in_use if not prompts.prompt_yes_no(f"Keep {name}?", default=True)
    )
    add = _prompt_for_tools(project, [name for name in OPTIONAL_TOOLS if name not in wired])
    has_client = is_client_wired(CLAUDE, InstallTarget(scope, project.root))
    question = f"Keep {CLAUDE.title} wired?" if has_client else f"Wire {CLAUDE.title}?"
    should_wire = prompts.prompt_yes_no(f"\n{question}", default=has_client)
    return ReconfigureRequest(
        profile=None if profile == current else profile,
        add=add,
        remove=remove,
        wire=None if should_wire == has_client else should_wire,
        scope=scope,
    )


def print_install_hints(project: Project, names: list[str]) -> None:
    """Print how to install each tool in `names` that is not installed."""
    for name in (name for name in names if not is_tool_installed(name, project.root)):
        print_stderr(f"Optional, {_get_tool_purpose(name)}: {name}. {get_install_hint(name)}")


def offer_embeddings(project: Project, caller: Caller) -> None:
    """Offer semantic recall. It installs no package, and downloads a model only on consent."""
    manifest = Manifest.read(project)
    if not get_enabled_types(manifest) or manifest.get_setting("memory.embedder"):
        return
    if find_spec(MODEL2VEC_EMBEDDER) is None:
        print_stderr(f"Optional, to recall by meaning as well as by words: {MODEL2VEC_EMBEDDER}.")
        print_stderr(
            f"{get_extra_install_hint('embeddings')} Then `mokata config wizard` turns it on."
        )
        return
    download_note = "It is on this machine already."
    if not find_model_directory(DEFAULT_EMBEDDING_MODEL, project.root):
        download_note = "That DOWNLOADS about 30 MB from the Hugging Face Hub."
    offer = f"Memory can recall by meaning too, with the local model {DEFAULT_EMBEDDING_MODEL}."
    print_stderr(f"\n{offer} {download_note}")
    if prompts.prompt_yes_no("Use it?"):
        try:
            request = SetConfigRequest("settings.memory.embedder", MODEL2VEC_EMBEDDER)
            submit_and_report(project, caller, request, yes=True)
            submit_and_report(project, caller, ReembedMemory(), yes=True)
        except MokataError as error:  # the project stays initialized
            print_stderr(f"warning: {error.cause}\n`mokata memory reembed` tries again.")


def _prompt_for_profile(default: str) -> Profile:
    return Profile(prompts.prompt_choice("Which profile?", _PROFILE_DESCRIPTIONS, str(default)))


def _prompt_for_tools(project: Project, names: list[str]) -> tuple[str, ...]:
    if not names:
        return ()
    print_heading("\nIntegrations. mokata needs none of them, and installs none.", err=True)
    # pgvector is installed with postgres, so it needs no hint of its own.
    print_install_hints(project, [name for name in names if name != _PGVECTOR])
    selected: list[str] = []
    for name in (name for name in names if is_tool_installed(name, project.root)):
        has_database = "postgres" in selected or "postgres" not in names
        if (name != _PGVECTOR or has_database) and prompts.prompt_yes_no(
            f"Use {name} {_get_tool_purpose(name)}?"
        ):
            selected.append(name)
    return tuple(selected)


def _get_tool_purpose(name: str) -> str:
    return (
        "to recall by meaning there"
        if name == _PGVECTOR
        else _PURPOSES[TOOL_CATALOG[name].provides]
    )


def _prompt_for_client() -> str:
    installed = [
        name for name, client in CLIENTS.items() if any(map(shutil.which, client.programs))
    ]
    options = {n: c.title + (" (installed)" if n in installed else "") for n, c in CLIENTS.items()}
    options[_NO_CLIENT] = "later, with `mokata setup`; until then no gate is enforced"
    selected = prompts.prompt_choice(
        "Which coding client?", options, next(iter(installed), CLAUDE.name)
    )
    return "" if selected == _NO_CLIENT else selected
