"""A shop for tests of brainstorms and lanes, with its commands run in this process."""

import json

from mokata.project import Project
from mokata.runs.lanes import LANES_DIRECTORY
from support.shop import CART, DISCOUNT, FILES
from support.spec_shop import SpecShop

CHECKOUT = "from shop.cart import total\n\n\ndef pay(prices):\n    return total(prices)\n"
HELPER = {"name": "helper", "summary": "a pure function", "targets": ["total"]}
VAT = "RATE = 20\n\n\ndef vat(price):\n    return price * RATE / 100\n"
LANE_TASKS = {
    1: ("discount", "cart.discounted([100], 10) == 90", "shop/cart.py", CART + DISCOUNT),
    2: ("vat", "tax.vat(100) == 20", "shop/tax.py", VAT),
}


def build_criterion(number, file="", symbol="", text="it works", **fields):
    anchors = [{"file": file, "symbol": symbol}] if file else []
    return {"id": f"AC{number}", "text": text, "anchors": anchors, **fields}


class PlanningShop(SpecShop):
    def __init__(self, root, files=FILES, **options):
        super().__init__(root.resolve(), {**files, "shop/checkout.py": CHECKOUT}, **options)
        self.project = Project(str(self.root))

    def with_root(self, root):
        other = object.__new__(PlanningShop)
        other.__dict__ = {**self.__dict__, "root": root, "project": Project(str(root))}
        return other

    def run_json(self, *args):
        return self.run_cli(*args, "--json").assert_ok().json

    def save_notes(self, **draft):
        return self.run_cli("session", "save", "--file", "-", stdin=json.dumps(draft))

    def approve_helper(self):
        self.save_notes(topic="Discounts", approaches=[HELPER]).assert_ok()
        return self.run_cli("brainstorm", "--approve", "helper", "--yes").assert_ok()

    def get_phases(self, *args):
        """The first letter of each phase's state, with `.` for one that is pending."""
        steps = self.run_json("progress", *args)["pipeline"]["steps"]
        return "".join("." if step["state"] == "pending" else step["state"][0] for step in steps)

    def emit_criteria(self, *criteria, tests=None, scope=("shop/*",)):
        names = {"AC1": "test_discount", "AC2": "test_vat"}
        default_tests = [
            {"name": names.get(item["id"], f"test_{item['id']}"), "ac_ids": [item["id"]]}
            for item in criteria
        ]
        self.emit_spec(
            criteria=criteria, tests=tests or default_tests, scope={"authorized": scope}
        ).assert_ok()

    def start_lanes(self, flag="--parallel", directory="shop"):
        anchored = (
            build_criterion(1, f"{directory}/cart.py"),
            build_criterion(2, f"{directory}/tax.py"),
        )
        self.emit_criteria(*anchored, scope=(f"{directory}/*",))
        self.run_cli("exec", flag, "--yes").assert_ok()
        return [
            self.with_root(lane_root)
            for lane_root in sorted((self.root / LANES_DIRECTORY).glob("*-lane*"))
        ]

    def get_lane_states(self):
        return [row["state"] for row in self.run_json("progress", "--lanes")["lanes"]]

    def implement_criterion(self, number, prefix=""):
        """Do one criterion's work, test first."""
        name, check, file, code = LANE_TASKS[number]
        test = f"from shop import cart, tax\n\n\ndef test_{name}():\n    assert {check}\n"
        self.write(f"tests/test_{name}.py", test)
        assert self.run_tests().code == 1
        self.write(prefix + file, code)
        self.run_tests().assert_ok()

    def record_review(self):
        self.run_cli("progress", "record-review", "--passed").assert_ok()
