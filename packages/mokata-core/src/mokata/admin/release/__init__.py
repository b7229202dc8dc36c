"""Releasing mokata, and upgrading an installed copy."""

lazy from mokata.admin.release.notes import check_release_notes
lazy from mokata.admin.release.protection import check_branch_protection
lazy from mokata.admin.release.updates import check_for_update
lazy from mokata.admin.release.upgrade import (
    UpgradeRequest,
    list_manual_upgrade_steps,
    list_post_upgrade_commands,
    run_mokata_subprocess,
)
lazy from mokata.admin.release.verdict import ReleaseVerdict
lazy from mokata.admin.release.version_check import check_release_versions

__all__ = [
    "ReleaseVerdict",
    "UpgradeRequest",
    "check_branch_protection",
    "check_for_update",
    "check_release_notes",
    "check_release_versions",
    "list_manual_upgrade_steps",
    "list_post_upgrade_commands",
    "run_mokata_subprocess",
]
