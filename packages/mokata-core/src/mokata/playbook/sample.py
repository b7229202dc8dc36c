"""The small project that the playbook works on, and what its agent writes."""

import random
import string

TITLE = "Percent discount"
TEST_COMMAND = "python -m unittest"
CART, PAYMENTS, NEW_TEST = "cart.py", "payments.py", "test_discount.py"
TEST_NAME = "test_ten_percent_off"

FILES = {
    ".gitignore": "__pycache__/\n",
    CART: "def total(prices):\n    return sum(prices)\n",
    PAYMENTS: "FEE = 2\n",
    "test_cart.py": """\
import unittest

import cart


class Total(unittest.TestCase):
    def test_adds_prices(self):
        self.assertEqual(cart.total([60, 40]), 100)
""",
}

SPEC = {
    "title": TITLE,
    "criteria": [{"id": "AC1", "text": "10% off a total of 100 is 90"}],
    "tests": [{"name": TEST_NAME, "ac_ids": ["AC1"]}],
    "scope": {"authorized": [CART]},
}

DISCOUNT_TEST = f"""\
import unittest

import cart


class Discount(unittest.TestCase):
    def {TEST_NAME}(self):
        self.assertEqual(cart.discounted([60, 40], 10), 90)
"""

CART_WITH_DISCOUNT = f"""\
{FILES[CART]}

def discounted(prices, percent):
    return total(prices) * (100 - percent) / 100
"""

HIGHER_FEE = "FEE = 3\n"

FEE_TEST = """\
import unittest

import payments


class Fee(unittest.TestCase):
    def test_fee_is_three(self):
        self.assertEqual(payments.FEE, 3)
"""

SPEC_FOR_LANES = {
    "title": "Discount and fee",
    "criteria": [
        {"id": "AC1", "text": "10% off a total of 100 is 90", "anchors": [{"file": CART}]},
        {"id": "AC2", "text": "The fee is 3", "anchors": [{"file": PAYMENTS}]},
    ],
    "tests": [
        {"name": TEST_NAME, "ac_ids": ["AC1"]},
        {"name": "test_fee_is_three", "ac_ids": ["AC2"]},
    ],
    "scope": {"authorized": [CART, PAYMENTS]},
}


def generate_fake_token() -> str:
    """Return a fake GitHub token of distinct characters, which never looks like a placeholder."""
    return "ghp_" + "".join(random.sample(string.ascii_letters + string.digits, 36))
