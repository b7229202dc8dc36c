"""Reading `.mokata/manifest.json`. Keys that mokata does not know are kept as they are."""

lazy from collections.abc import Sequence
lazy from typing import Any

from mokata.codec import load_value
from mokata.config.policy import DEFAULT_TIMEOUT_SECONDS, Policy
from mokata.config.settings import SETTINGS, TrustLevel
from mokata.errors import InvalidInputError, MokataError, NewerVersionError, RefusedError
from mokata.project import MANIFEST_PATH, Project
from mokata.storage.documents import has_conflict, parse_json_object, read_committed

MANIFEST_VERSION = 1


class Manifest:
    """Validates each value when it is read, so that one invalid setting cannot break the hook."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data

    @classmethod
    def find(cls, project: Project) -> Manifest | None:
        """Read the project's manifest, or return None if it has none."""
        text = read_committed(project.get_path(MANIFEST_PATH), MANIFEST_PATH)
        try:
            return None if text is None else cls.parse(text)
        except NewerVersionError:
            raise
        except InvalidInputError as error:
            repair_hint = (
                "" if has_conflict(text or "") else " Or `mokata repair` restores it from git."
            )
            raise InvalidInputError(error.cause, f"{error.fix}{repair_hint}") from None

    @classmethod
    def read(cls, project: Project) -> Manifest:
        """Read the project's manifest, or raise if it has none."""
        manifest = cls.find(project)
        if manifest is None:
            raise MokataError(
                f"{MANIFEST_PATH} is missing.",
                f"Run `git restore {MANIFEST_PATH}`, or `mokata init`.",
            )
        return manifest

    @classmethod
    def parse(cls, text: str) -> Manifest:
        """Parse `text` and check its `manifest_version`."""
        manifest = cls(parse_json_object(text, MANIFEST_PATH))
        version = manifest.get_required(int, "manifest_version")
        if version != MANIFEST_VERSION:
            cause = f"{MANIFEST_PATH}: `manifest_version` is {version}, not {MANIFEST_VERSION}."
            if version > MANIFEST_VERSION:
                raise NewerVersionError(cause, "Upgrade mokata.")
            raise InvalidInputError(cause, "Correct it.")
        return manifest

    def get_optional(self, value_type: object, *keys: str, default: object = None) -> Any:
        """Return the value at `keys` as a `value_type`, or `default` if it is absent."""
        try:
            value = self._get_nested_value(keys)
            return default if value is None else load_value(value_type, value, ".".join(keys))
        except InvalidInputError as error:
            raise InvalidInputError(f"{MANIFEST_PATH}: {error.cause}", error.fix) from None

    def get_required(self, value_type: object, *keys: str) -> Any:
        """Return the value at `keys` as a `value_type`, or raise if it is absent or ""."""
        value = self.get_optional(value_type, *keys)
        if value is None or value == "":
            raise InvalidInputError(f"{MANIFEST_PATH}: `{'.'.join(keys)}` is missing.", "Add it.")
        return value

    def get_setting(self, key: str) -> Any:
        """Return the setting with the dotted name `key`, or its default."""
        setting = SETTINGS[key]
        return self.get_optional(
            setting.value_type, "settings", *key.split("."), default=setting.default
        )

    def get_trust(self, tool: str, interface: str) -> TrustLevel:
        """Return the trust level of `tool`, which takes precedence over that of `interface`."""
        levels: dict[str, TrustLevel] = self.get_setting("trust")
        return levels.get(tool) or levels.get(interface) or TrustLevel.GATED_WRITE

    def require_writable(self, tool: str, interface: str) -> None:
        """Raise if the trust dial makes `tool` read-only over `interface`."""
        if self.get_trust(tool, interface) is TrustLevel.READ_ONLY:
            raise RefusedError(
                "trust",
                f"`settings.trust` makes {tool} read-only over {interface}.",
                f"No approval lifts that; a person can change the level in {MANIFEST_PATH}.",
            )

    def get_stack_guardrails(self) -> tuple[str, ...]:
        """Return an installed stack's guardrails that have no pattern, for the briefing."""
        return tuple(self.get_optional(tuple[str, ...], "settings", "stack", "guardrails") or ())

    def build_policy(self) -> Policy:
        """Collect the settings that a run stores."""
        commands = {"": self.get_setting("baseline.test_command")}
        for directory, command in self.get_setting("baseline.test_commands").items():
            commands[directory.removeprefix("./").strip("/").removesuffix(".")] = command
        timeout_seconds = self.get_setting("baseline.timeout_seconds")
        timeout_seconds = timeout_seconds or self.get_setting("mcp.test_timeout_seconds")
        return Policy(
            test_commands=frozendict(
                {directory: command for directory, command in commands.items() if command}
            ),
            timeout=timeout_seconds or DEFAULT_TIMEOUT_SECONDS,
            python=self.get_setting("python"),
            paths=self.get_setting("paths"),
        )

    def _get_nested_value(self, keys: Sequence[str]) -> object:
        value: Any = self.data
        for depth, key in enumerate(keys):
            value = load_value(dict, value, ".".join(keys[:depth])).get(key)
            if value is None:
                break
        return value
