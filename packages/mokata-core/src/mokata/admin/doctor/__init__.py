"""`mokata doctor`: diagnostics of the project, its manifest and its test commands."""

lazy from mokata.admin.doctor.matrix import CoverageRow, build_coverage_matrix
lazy from mokata.admin.doctor.report import diagnose_project

__all__ = ["CoverageRow", "build_coverage_matrix", "diagnose_project"]
