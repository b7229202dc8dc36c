"""`mokata ci-check` on a branch of Django that changes 35 modules, 14 test files and a spec."""

import json
import random
import re
from functools import partial
from pathlib import Path

from measuring import Product, measure_interleaved, measure_time, print_result

MODULE_COUNT, TEST_FILE_COUNT = 35, 14
RETURN_PATTERN = re.compile(r"(?m)^( +)return ")
TEST_PATTERN = re.compile(r"(?<=\n\n)    def test_\w+\(self\):")  # one without decorators
NEW_TEST = """\
    def test_added_{n}(self):
        from {module} import added_{n}

        self.assertEqual(added_{n}(), {n})

\\g<0>"""


def sample_files(root: Path, glob: str, pattern: re.Pattern[str], count: int) -> list[Path]:
    files = [file for file in sorted(root.glob(glob)) if pattern.search(file.read_text())]
    return random.Random(1).sample(files, count)


def apply_changes(root: Path) -> None:
    modules = sample_files(root, "django/**/*.py", RETURN_PATTERN, MODULE_COUNT)
    for n, file in enumerate(modules):
        edited = RETURN_PATTERN.sub(r"\1pass\n\g<0>", file.read_text(), count=1)
        file.write_text(f"{edited}\n\ndef added_{n}():\n    return {n}\n")
    for n, file in enumerate(
        sample_files(root, "tests/**/test*.py", TEST_PATTERN, TEST_FILE_COUNT)
    ):
        module = ".".join(modules[n].relative_to(root).with_suffix("").parts)
        file.write_text(
            TEST_PATTERN.sub(NEW_TEST.format(n=n, module=module), file.read_text(), count=1)
        )
    spec = {
        "title": "Additions",
        "version": 1,
        "criteria": [{"id": f"AC{n}", "text": "It adds"} for n in range(TEST_FILE_COUNT)],
        "tests": [
            {"name": f"test_added_{n}", "ac_ids": [f"AC{n}"]} for n in range(TEST_FILE_COUNT)
        ],
        "scope": {"authorized": ["django/**"]},
    }
    spec_file = root / ".mokata/specs/additions.json"
    spec_file.parent.mkdir(exist_ok=True)
    spec_file.write_text(json.dumps({"schema_version": 1, "spec": spec}))


def measure_ci_check(django: Product) -> None:
    django.commit()
    apply_changes(django.root)
    django.commit()
    django.run("mokata", "index")
    check = partial(measure_time, django.run, "mokata", "ci-check", "--base", "HEAD~1")
    (timing,) = measure_interleaved(check, rounds=5)
    print_result("ci-check of 50 files in Django", timing.wall, under=2000)
