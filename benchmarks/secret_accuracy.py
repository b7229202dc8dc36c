"""Measure the secret scanner's accuracy.

    python benchmarks/secret_accuracy.py [--seeds N] [DIRECTORY ...]

It scans the generated corpus, then every text file under each directory, in both modes. Findings
in a directory are listed by location and kind, for manual review.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from mokata.secrets.scanner import scan_for_secrets

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.secret_corpus import generate_credentials, generate_look_alikes

MODES = {"hook": False, "thorough": True}
GENERATORS = {"credentials": generate_credentials, "look-alikes": generate_look_alikes}
# The tests use the first few seeds.
FIRST_SEED = 1000


def measure_corpus(seeds):
    seed_range = range(FIRST_SEED, FIRST_SEED + seeds)
    for title, generate in GENERATORS.items():
        cases = [case for seed in seed_range for case in generate(seed)]
        for mode, thorough in MODES.items():
            flagged = [
                bool(scan_for_secrets(case.text, case.path, thorough=thorough)) for case in cases
            ]
            wrong = Counter(
                case.form
                for case, is_flagged in zip(cases, flagged, strict=True)
                if is_flagged != bool(case.secret)
            )
            flagged_rate = sum(flagged) / len(cases)
            print(f"{title}, {mode}: {sum(flagged)} of {len(cases)} flagged ({flagged_rate:.2%})")
            for form, count in wrong.most_common(5):
                print(f"  wrong: {form} x{count}")


def measure_directory(directory):
    files = dict(iter_text_files(directory))
    for mode, thorough in MODES.items():
        started = time.process_time()
        results = {
            path: scan_for_secrets(text, path, thorough=thorough) for path, text in files.items()
        }
        seconds = time.process_time() - started
        flagged = {path: findings[0] for path, findings in results.items() if findings}
        print(f"{directory}, {mode}: {len(flagged)} of {len(files)} flagged, {seconds:.1f} s CPU")
        for path, finding in flagged.items():
            print(f"  {path}:{finding.line} {finding.kind}")


def iter_text_files(directory):
    for file in sorted(directory.rglob("*")):
        if file.is_file():
            try:
                yield file.relative_to(directory).as_posix(), file.read_text(encoding="utf-8")
            except UnicodeDecodeError:
                continue


def main():
    parser = argparse.ArgumentParser(description="Measure the secret scanner's accuracy.")
    parser.add_argument("--seeds", type=int, default=10, help="number of corpus seeds")
    parser.add_argument("directories", nargs="*", type=Path, help="real projects to scan")
    arguments = parser.parse_args()
    if arguments.seeds:
        measure_corpus(arguments.seeds)
    for directory in arguments.directories:
        measure_directory(directory)


if __name__ == "__main__":
    main()
