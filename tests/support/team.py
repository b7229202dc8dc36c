"""Clones of one team's repository, each with its own actor and its own replica."""

import json
import os
import subprocess
from pathlib import Path

from mokata.config.manifest import Manifest
from mokata.config.profiles import Profile, build_manifest
from mokata.govern import write_gate
from mokata.memory.backend import ALL_ITEMS, ItemFilter
from mokata.memory.edit import ForgetItem, RememberItem
from mokata.memory.item import MemoryItem, MemoryScope
from mokata.memory.local import LocalMemory
from mokata.memory.outbox import Outbox
from mokata.project import MANIFEST_PATH, Project
from mokata.sessions.caller import Caller, Interface
from mokata.team import conflicts
from mokata.team.sync import sync_team_memory
from support.shop import BIN, Shop

PROJECT_ID = "p_shop"


class TeamClone(Shop):
    """`run_cli` runs the executable. The other methods call core in this process."""

    def __init__(self, root, actor=None, **settings):
        super().__init__(root, files={}, git=False)
        self.project = Project.from_root(str(root))
        self.caller = Caller(Interface.CLI, actor=actor or Path(root).name)
        self.env["MOKATA_ACTOR"] = self.caller.actor
        manifest = build_manifest(Profile.STANDARD, "true").data
        self.write(MANIFEST_PATH, json.dumps(manifest, indent=2) + "\n")
        self.configure(**{"mode": "team", "project": {"id": PROJECT_ID}, **settings})

    def configure(self, **settings):
        manifest = json.loads(self.read(MANIFEST_PATH))
        manifest["settings"] = {k: v for k, v in (manifest["settings"] | settings).items() if v}
        self.write(MANIFEST_PATH, json.dumps(manifest, indent=2) + "\n")

    def start_cli(self, *args, **options):
        argv, env = [BIN / "mokata", *args], {**os.environ, **self.env}
        return subprocess.Popen(argv, cwd=self.root, env=env, **options)

    def submit(self, request):
        return write_gate.submit_request(self.project, self.caller, request, assume_yes=True)

    def remember(self, subject, value, scope=None, **fields):
        item = MemoryItem(subject, value, scope_level=MemoryScope(scope or "personal"), **fields)
        return self.submit(RememberItem(item, replaces=True, has_scope=bool(scope)))

    def forget(self, subject):
        return self.submit(ForgetItem(subject))

    def sync(self):
        return sync_team_memory(self.project, self.caller)

    def resolve_conflict(self, side, name):
        self.submit(conflicts.ResolveConflict(name, conflicts.ConflictSide(side)))
        return self.sync()

    @property
    def outbox(self):
        return Outbox(self.project, Manifest.read(self.project))

    def list_conflicts(self):
        return [
            (conflict.subject, conflict.reason)
            for conflict in conflicts.list_pending_decisions(self.outbox)
        ]

    def select_items(self, selection=ALL_ITEMS):
        with LocalMemory(self.project) as memory:
            return memory.backend.select(selection)

    def get_facts(self):
        return {item.subject: item.value for item in self.select_items(ItemFilter())}

    def get_history(self):
        return sorted((item.value, item.status) for item in self.select_items())
