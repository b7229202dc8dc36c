"""A shop with its dashboard enabled, and a helper that extracts the text of its pages."""

import html
import json
import re

from mokata.clock import get_timestamp
from mokata.ledger.transaction import Transaction
from mokata.memory.backend import MemoryBatch
from mokata.memory.local import LocalMemory
from mokata.project import MANIFEST_PATH
from mokata.sessions.caller import record_activity
from support.planning import PlanningShop


class DashboardShop(PlanningShop):
    def __init__(self, root, **options):
        super().__init__(root, **options)
        self.set_progress_tier("both")

    def set_progress_tier(self, tier):
        manifest = json.loads(self.read(MANIFEST_PATH))
        manifest["settings"]["ux"] = {"progress": tier}
        self.write(MANIFEST_PATH, json.dumps(manifest))

    def get_page_path(self, name):
        return self.root / ".mokata/temp_local" / f"{name}.html"

    def render_page(self, name, *flags):
        self.run_cli(name, "--once", *flags).assert_ok()
        return self.get_page_path(name).read_text(encoding="utf-8")

    def remember(self, subject, value, *flags):
        self.run_cli("memory", "add", subject, value, "--yes", *flags).assert_ok()

    def store_items(self, *items):
        """Write `items` to memory without any gate, as a teammate's older mokata might."""
        with LocalMemory(self.project) as memory:
            memory.backend.write(MemoryBatch(items[0].id, get_timestamp(), items))

    def begin_session(self, name="s1"):
        record_activity(self.project, name, "claude")

    def propose(self, *args):
        self.begin_session()
        return self.run_cli(*args, env={"CLAUDE_CODE_SESSION_ID": "s1"}).proposal

    def log_blocks(self, *reasons):
        with Transaction(self.project) as transaction:
            for reason in reasons:
                transaction.log("gate", gate="spec-scope", decision="blocked", reason=reason)


def extract_text(page, section=""):
    """Return the visible text of `page`, or of its section with the id `section`."""
    pattern = rf'<section id="{section}".*?</section>' if section else "<main>.*</main>"
    markup = re.sub("</?(code|b)>", "", re.search(pattern, page, re.DOTALL)[0])
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())
