"""A review is a statement about one tree. mokata records it, and never counts it as proof."""

from mokata.records import Record
from mokata.runs.model import Run
from mokata.text import collapse_whitespace

RECORD_REVIEW_STEP = "record it with `mokata progress record-review --passed`"


class ReviewStatus(Record):
    passed: bool
    """A passing review of the current tree is on record."""
    summary: str


def get_review_status(run: Run, tree: str) -> ReviewStatus:
    """Return the status of the run's review for the tree hash `tree`."""
    review = run.review
    if review is None:
        return ReviewStatus(False, "none recorded")
    if review.tree != tree:
        return ReviewStatus(False, "out of date: files changed after it")
    reviewer = "an independent reviewer" if review.independent else "the author"
    findings = f": {collapse_whitespace(review.findings)}" if review.findings else ""
    verdict = "passed" if review.passed else "failed"
    return ReviewStatus(review.passed, f"{verdict}, as stated by {reviewer}{findings}")
