"""Skills and slash commands: generated files for each of mokata's skills and the project's."""

import json
import os
from collections.abc import Iterable, Iterator

from mokata.harness.components.base import Component
from mokata.harness.components.generated_marker import FileAuthor, append_marker, detect_author
from mokata.harness.install_target import CLI_PROGRAM, InstallScope, InstallTarget, ScopedPath
from mokata.harness.pending_files import WiringDraft, list_child_paths
from mokata.project import Project
from mokata.skills import Skill
from mokata.skills.catalog import get_bundled_skill_groups, list_reference_topics
from mokata.skills.render import command_markdown, render_command_prompt, render_skill_files
lazy from mokata.skills.project import list_project_skills

_PREFIX = "mokata-"
_SKILL_FILE = "SKILL.md"


class PromptFiles(Component):
    """A directory shared with the user. Files that they wrote or edited are never changed."""

    required_program = CLI_PROGRAM

    def includes_skill(self, skill: Skill) -> bool:
        raise NotImplementedError

    def render_skill(self, draft: WiringDraft, directory: str, skill: Skill) -> dict[str, str]:
        """Return the text of the skill's files, by path."""
        raise NotImplementedError

    def list_file_names(self, skill: str) -> tuple[str, ...]:
        """Return the possible relative paths of the skill's files."""
        raise NotImplementedError

    def iter_candidate_files(self, directory: str) -> Iterator[str]:
        return filter(os.path.isfile, map(get_prompt_file, list_child_paths(directory)))

    def list_project_files(self) -> list[str]:
        names = (
            name for skill in get_bundled_skill_groups() for name in self.list_file_names(skill)
        )
        return [f"{self.location.project}/{name}" for name in names]

    def list_skills(self, target: InstallTarget) -> list[Skill]:
        """Return the skills to install. User scope ignores the project's settings and skills."""
        project = Project(target.root) if target.scope is InstallScope.PROJECT else None
        return list(filter(self.includes_skill, list_project_skills(project)))

    def wire(self, draft: WiringDraft, path: str) -> None:
        files = {
            file
            for skill in self.list_skills(draft.target)
            for file in self.add_skill(draft, path, skill)
        }
        self._remove_files(
            draft, (file for file in self.iter_candidate_files(path) if file not in files)
        )

    def add_skill(self, draft: WiringDraft, directory: str, skill: Skill) -> list[str]:
        """Create or update one skill's files, and return their paths."""
        files = self.render_skill(draft, directory, skill)
        for file, text in files.items():
            self._replace_file(draft, file, append_marker(text, file))
        return list(files)

    def unwire(self, draft: WiringDraft, path: str) -> None:
        self._remove_files(draft, self.iter_candidate_files(path))

    def _remove_files(self, draft: WiringDraft, files: Iterable[str]) -> None:
        for file in files:
            if detect_author(draft.read(file)) in (FileAuthor.MOKATA, FileAuthor.BOTH):
                self._replace_file(draft, file, None)

    def _replace_file(self, draft: WiringDraft, file: str, text: str | None) -> None:
        if draft.read(file) == text:
            return
        if detect_author(draft.read(file)) in (FileAuthor.NOBODY, FileAuthor.MOKATA):
            draft.write(file, text, self.label)
        else:
            draft.add_note(
                f"{draft.target.format_path(file)} has your own text, so it stays as it is."
            )


class SkillFiles(PromptFiles):
    shared_namespaces: tuple[ScopedPath, ...] = ()
    """Other directories whose skills or commands share the same names."""

    label = "skills"

    def includes_skill(self, skill: Skill) -> bool:
        return skill.is_skill

    def render_skill(self, draft: WiringDraft, directory: str, skill: Skill) -> dict[str, str]:
        name = self._choose_name(draft, directory, skill.name)
        files = render_skill_files(skill, name).items()
        return {os.path.join(directory, name, *file.split("/")): text for file, text in files}

    def list_file_names(self, skill: str) -> tuple[str, ...]:
        files = (_SKILL_FILE, *(f"references/{topic}.md" for topic in list_reference_topics(skill)))
        return tuple(f"{prefix}{skill}/{file}" for prefix in ("", _PREFIX) for file in files)

    def iter_candidate_files(self, directory: str) -> Iterator[str]:
        for entry in list_child_paths(directory):
            references = list_child_paths(os.path.join(entry, "references"))
            yield from filter(os.path.isfile, (os.path.join(entry, _SKILL_FILE), *references))

    def _choose_name(self, draft: WiringDraft, directory: str, name: str) -> str:
        """Return `name`, prefixed if it could shadow a user's skill. An installed name is kept."""
        for candidate in (name, _PREFIX + name):
            text = draft.read(os.path.join(directory, candidate, _SKILL_FILE))
            if detect_author(text) in (FileAuthor.MOKATA, FileAuthor.BOTH):
                return candidate
        if draft.target.scope is InstallScope.USER:
            return _PREFIX + name  # any project may have a skill of the plain name
        if self._is_name_taken(draft, name):
            draft.add_note(f"You have your own `{name}`, so mokata's skill is `{_PREFIX}{name}`.")
            return _PREFIX + name
        return name

    def _is_name_taken(self, draft: WiringDraft, name: str) -> bool:
        targets = [draft.target.replace(scope=scope) for scope in InstallScope]
        directories = [
            target.resolve_path(location)
            for target in targets
            for location in (self.location, *self.shared_namespaces)
        ]
        entries = [
            entry
            for directory in filter(None, directories)
            for entry in list_child_paths(directory)
        ]
        return any(
            detect_author(draft.read(get_prompt_file(entry)))
            in (FileAuthor.NOBODY, FileAuthor.USER)
            for entry in entries
            if os.path.basename(entry).lower().partition(".")[0] == name
        )


class CommandFiles(PromptFiles):
    pattern: str = f"{_PREFIX}{{}}.md"
    arguments: str = "$ARGUMENTS"
    """The client's placeholder for what the person types after the command."""
    is_user_only: bool = False
    """Hide the commands from the model, which has the skills."""
    skill_names: tuple[str, ...] = ()
    """If set, the only skills to install: the client loads the entire directory into context."""

    label = "commands"

    def includes_skill(self, skill: Skill) -> bool:
        return skill.name in self.skill_names if self.skill_names else skill.is_command

    def list_file_names(self, skill: str) -> tuple[str, ...]:
        return (get_command_file(self.pattern.format(skill)),)

    def render_skill(self, draft: WiringDraft, directory: str, skill: Skill) -> dict[str, str]:
        path = os.path.join(directory, *self.list_file_names(skill.name)[0].split("/"))
        if not path.endswith(".toml"):
            is_hidden = self.is_user_only
            return {path: command_markdown(skill, self.arguments, only_for_people=is_hidden)}
        fields = {
            "description": skill.description,
            "prompt": render_command_prompt(skill, self.arguments),
        }
        # A JSON string is also a TOML string.
        lines = (
            f"{key} = {json.dumps(text, ensure_ascii=False)}\n" for key, text in fields.items()
        )
        return {path: "".join(lines)}


def get_command_file(name: str) -> str:
    """Return the relative path for the command file `name`.

    Claude Code treats a directory with a `skill.md` as one skill, and drops the other commands.
    """
    return f"skill/{_SKILL_FILE}" if name == _SKILL_FILE.lower() else name


def get_prompt_file(entry: str) -> str:
    """Return the SKILL.md of a skill directory, or `entry` itself if it is a file."""
    return os.path.join(entry, _SKILL_FILE) if os.path.isdir(entry) else entry


def is_reference_file(path: str) -> bool:
    """Whether `path` is in a skill's `references` directory."""
    return os.path.basename(os.path.dirname(path)) == "references"
