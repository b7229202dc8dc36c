import json

import pytest

from mokata.codec import dump
from mokata.errors import InvalidInputError, RefusedError
from mokata.specs.model import PlannedTest
from mokata.specs.render import render_spec
from mokata.specs.validation import check_completeness, parse_spec, validate_spec
from support.reference import get_reference_file
from support.shop import SPEC

CRITERION = SPEC["criteria"][0]


def build_spec(**changes):
    spec = parse_spec(json.dumps({**SPEC, **changes}), "spec.json")
    validate_spec(spec)
    return spec


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"titel": "x"}, "titel"),
        ({"title": " "}, "title"),
        ({"fix": True}, "fix"),
        ({"criteria": []}, "criteria"),
        ({"criteria": [CRITERION, CRITERION]}, "criteria"),
        ({"criteria": [{**CRITERION, "priority": 1}]}, "criteria[0].priority"),
        ({"criteria": [{**CRITERION, "kind": "kep"}]}, "criteria[0].kind"),
        ({"criteria": [{**CRITERION, "id": 1}]}, "criteria[0].id"),
        ({"criteria": [{**CRITERION, "anchors": [{}]}]}, "criteria[0].anchors[0].file"),
        (
            {"criteria": [{**CRITERION, "anchors": [{"file": "a.py", "kind": "main"}]}]},
            "criteria[0].anchors[0].kind",
        ),
        ({"tests": [{"name": "test_x", "ac_ids": ["AC9"]}]}, "tests[0].ac_ids"),
        ({"scope": {"authorized": "src/*"}}, "scope.authorized"),
        ({"scope": {"authorised": []}}, "scope.authorised"),
        ({"scope": {"authorized": ["/srv/app"]}}, "scope.authorized[0]"),
        ({"scope": {"authorized": ["C:\\app"]}}, "scope.authorized[0]"),
        ({"scope": {"deferred": [{"item": "coupons"}]}}, "scope.deferred[0].id"),
        ({"scope": {"deferred": [{"id": "D", "markers": [""]}]}}, "scope.deferred[0].markers[0]"),
    ],
)
def test_an_invalid_spec_names_the_key_and_a_fix(changes, key):
    with pytest.raises(InvalidInputError) as raised:
        build_spec(**changes)
    assert f"`{key}`" in raised.value.cause
    assert raised.value.fix


@pytest.mark.parametrize(
    "text", ["", "[]", '{"title": "a", "title": "b"}', "[" * 99_999, " " * 2**20]
)
def test_text_that_is_not_a_spec_is_refused(text):
    with pytest.raises(InvalidInputError, match=r"spec\.json"):
        parse_spec(text, "spec.json")


def test_completeness_names_each_unmapped_criterion_but_a_manual_one():
    more = [{"id": "AC2", "text": "b"}, {"id": "AC3", "text": "c", "kind": "manual"}]
    with pytest.raises(RefusedError, match=r"No test is mapped to AC2\."):
        check_completeness(build_spec(criteria=[CRITERION, *more]))


def test_the_reference_spec_loads_without_loss():
    text = get_reference_file("spec.json").read_text()
    spec = parse_spec(text, "spec.json")
    assert parse_spec(json.dumps(dump(spec, defaults=False)), "again") == spec
    assert all(
        word in render_spec(spec) for word in ("coupon_code", "test_over_100", "helper", "api")
    )


@pytest.mark.parametrize(
    ("name", "is_match", "is_container"),
    [
        ("test_sum", True, False),
        ("test_sum[1-2]", True, False),
        ("Cart::test_sum", True, False),
        ("Cart.test_sum", True, False),
        ("tests.test_cart.Cart.test_sum", True, False),
        ("test_cart.py::Cart::test_sum", True, False),
        ("./tests/test_cart.py::test_sum", True, False),
        ("tests/test_cart.py", False, True),
        ("tests/", False, True),
        ("Cart", False, True),
        ("sum", False, False),
        ("Other::test_sum", False, False),
        ("tests/test_car", False, False),
    ],
)
def test_planned_test_name_forms(name, is_match, is_container):
    planned, test = PlannedTest(name), "tests/test_cart.py::Cart::test_sum"
    assert (planned.matches_test(test), planned.contains_test(test)) == (is_match, is_container)
    assert planned.keyword in test or not (is_match or is_container)
