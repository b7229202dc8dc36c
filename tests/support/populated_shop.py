"""A project with enough history to hold a file of every stored format."""

import base64
import hashlib
import json

from mokata.project import Project
from support import imported_specs, in_process
from support.hook_calls import call_hook
from support.shop import NEW_TEST, SPEC, Shop

# Computed at run time, so that no secret scanner flags this file.
FALSE_POSITIVE = base64.b64encode(hashlib.sha256(b"shop").digest()).decode()[:32]
NOTES = {"approaches": [{"name": "helper", "summary": "One function, naïvely"}]}
USER_SETTINGS = '{"hooks": {}}'
"""`unsetup` can restore an empty `hooks` object only from the undo record of `setup`."""


class PopulatedShop(Shop):
    """A shop with one closed run, and one open run whose test has a recorded red."""

    def __init__(self, root):
        super().__init__(root)
        self.write("design.md", "# Checkout\n\nPay by voucher, à la carte.\n")
        self.write("draft.md", "Try make rollback first.\n")
        self.write("shop/ids.py", f"api_key = '{FALSE_POSITIVE}'\n")
        self.write("specs/004-gift-cards/spec.md", imported_specs.SPEC_KIT)
        self.write("../notes.json", json.dumps(NOTES))
        self.write("../spec.json", json.dumps(SPEC))
        self.write(".claude/settings.json", USER_SETTINGS)
        self.run_confirmed("setup claude")
        self.run_confirmed("memory add db.engine Postgres --kind decision")
        self.run_confirmed("memory add greeting", "Grüß Gott")
        self.run_confirmed(
            "memory add no-fee", "No fees in code", "--kind=guardrail", "--pattern=FEE ="
        )
        self.run_confirmed(
            "secret ignore --file shop/ids.py --reason made-up --token", FALSE_POSITIVE
        )
        self.run_confirmed("vault push checkout", self.root / "design.md")
        self.run_confirmed("skill author migration --content-file", self.root / "draft.md")
        self.run_command("spec import", self.root / "specs/004-gift-cards").assert_ok()
        self.run_confirmed("fix", "total ignores refunds")
        self.run_confirmed("session push refunds")
        self.run_confirmed("ship --landing discarded")
        self.commit()
        self.append("README.md", "Not committed when the run opened.\n")
        self.run_confirmed("brainstorm Discounts")
        self.run_command("session save --file", self.root.parent / "notes.json").assert_ok()
        self.run_confirmed("brainstorm --approve helper")
        self.run_confirmed("spec emit --file", self.root.parent / "spec.json")
        self.write("tests/test_discount.py", NEW_TEST)
        assert self.run_tests().code == 1
        self.run_as_agent("memory", "add", "queue", "Kafka")

    @property
    def project(self):
        return Project.from_root(str(self.root))

    def with_root(self, root):
        other = super().with_root(root)
        other.__class__ = PopulatedShop
        return other

    def run_command(self, command, *extra_args):
        """Run `command` in this process. `extra_args` may contain spaces."""
        return in_process.run_cli(self.root, *command.split(), *extra_args)

    def is_write_blocked(self, path, text):
        """Return whether the hook blocks writing `text` to `path`."""
        arguments = {"file_path": str(self.root / path), "content": text}
        event = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": str(self.root)}
        response = call_hook(event | {"tool_name": "Write", "tool_input": arguments}, cwd=self.root)
        assert "bug" not in response.stderr, response
        return "BLOCKED" in response.stderr

    def run_confirmed(self, command, *extra_args):
        return self.run_command(command, *extra_args, "--yes").assert_ok()
