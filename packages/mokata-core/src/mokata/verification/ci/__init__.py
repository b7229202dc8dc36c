"""`mokata ci-check`: the proof of a branch, from its commits alone."""

lazy from mokata.verification.ci.check import run_ci_check
lazy from mokata.verification.ci.model import CiQuery, CiReport, CiVerdict
lazy from mokata.verification.ci.render_markdown import render_ci_markdown, write_ci_comment
lazy from mokata.verification.ci.render_text import render_ci_report

__all__ = [
    "CiQuery",
    "CiReport",
    "CiVerdict",
    "render_ci_markdown",
    "render_ci_report",
    "run_ci_check",
    "write_ci_comment",
]
