"""Migrations of proposals and pending uploads. Version 1 stored class paths, not operation ids."""

from typing import Any

# These strings are stored data. They do not follow a module or class that is renamed.
_OPERATION_IDS_BY_V1_PATH = {
    "mokata.docsync.reconcile:Reconcile": "docsync",
    "mokata.lanes.merging:MergeLanes": "lanes_merge",
    "mokata.lanes.starting:StartLanes": "lanes_start",
    "mokata.memory.consolidation:Consolidate": "consolidate",
    "mokata.memory.editing:EditItem": "memory_edit",
    "mokata.memory.editing:Forget": "memory_forget",
    "mokata.memory.editing:OverrideRule": "rule_override",
    "mokata.memory.editing:Promote": "memory_promote",
    "mokata.memory.editing:Remember": "remember",
    "mokata.memory.healing:Resolve": "apply_proposal",
    "mokata.memory.review:Review": "memory_review",
    "mokata.memory.transfer:Export": "memory_export",
    "mokata.memory.transfer:Import": "memory_import",
    "mokata.memory.vectors:Reembed": "memory_reembed",
    "mokata.onboarding.init:Init": "init",
    "mokata.onboarding.setup:Setup": "setup",
    "mokata.onboarding.setup:Unsetup": "unsetup",
    "mokata.pipeline.plans:ExportPlan": "plan_export",
    "mokata.regression.check:SpecCheck": "spec_check",
    "mokata.release.upgrading:Upgrade": "upgrade",
    "mokata.sharing.adoption:AdoptTeam": "team_adopt",
    "mokata.sharing.adoption:ImportStack": "import_stack",
    "mokata.sharing.adoption:InstallStack": "stacks_install",
    "mokata.sharing.pushing:NameSession": "session_name",
    "mokata.sharing.pushing:PushSession": "session_push",
    "mokata.sharing.pushing:_Naming": "session_name_upload",
    "mokata.sharing.stack_file:ExportStack": "export_stack",
    "mokata.sharing.vault:MergeVault": "vault_merge",
    "mokata.sharing.vault:PushToVault": "vault_push",
    "mokata.spec_import.importing:KeepDrafts": "spec_import",
    "mokata.team.decisions:Resolve": "sync_resolve",
    "mokata.team.decisions:ShareEarlier": "sync_share_existing",
    "mokata.team.migration:DropSource": "memory_migrate_drop_source",
    "mokata.team.migration:Migrate": "memory_migrate",
    "mokata.team.setup:Connect": "team_connect",
    "mokata.team.setup:Disconnect": "team_disconnect",
    "mokata.team.setup:InitTeam": "team_init",
    "mokata.team.setup:SetMode": "mode_set",
    "mokata.team.setup:WriteCompose": "team_compose",
    "mokata.team.setup:_Provisioning": "team_init_upload",
    "mokata.team.shared_audit:SetConsent": "audit_consent",
    "mokata.team.shared_audit:ShareAudit": "audit_share",
    "mokata.team.shared_audit:_Publication": "audit_share_upload",
    "mokata.team.uploads:Upload": "upload",
    "mokata.workflow.authoring:AuthorSkill": "skill_author",
    "mokata.workflow.brainstorm:ApproveApproach": "approach_approve",
    "mokata.workflow.brainstorm:StartBrainstorm": "brainstorm",
    "mokata.workflow.configuring:SetConfig": "config_set",
    "mokata.workflow.discarding:DiscardDraft": "spec_import_discard",
    "mokata.workflow.graph_adoption:AdoptGraph": "graph_adopt",
    "mokata.workflow.opening:Park": "park",
    "mokata.workflow.opening:Resume": "resume",
    "mokata.workflow.overrides:OverrideGate": "gate_override",
    "mokata.workflow.pulling:PullIntoWorktree": "session_pull_worktree",
    "mokata.workflow.pulling:PullSession": "session_pull",
    "mokata.workflow.reconfiguring:Reconfigure": "reconfigure",
    "mokata.workflow.repair:Repair": "repair",
    "mokata.workflow.resetting:Reset": "reset",
    "mokata.workflow.secret_ignores:IgnoreSecret": "secret_ignore",
    "mokata.workflow.shipping:AcceptExceptions": "accept",
    "mokata.workflow.shipping:Ship": "ship",
    "mokata.workflow.specs:AmendSpec": "spec_amend",
    "mokata.workflow.specs:EmitSpec": "spec_emit",
    "mokata.workflow.specs:Fix": "fix",
    "mokata.workflow.worktrees:CreateWorktree": "worktree_create",
}


def migrate_proposal_v1(proposal: dict[str, Any]) -> dict[str, Any]:
    """Replace the class path in `request_type` with its operation id."""
    return _replace_class_path(proposal, "request_type")


def migrate_upload_v1(upload: dict[str, Any]) -> dict[str, Any]:
    """Replace the class paths of a pending upload, and of the proposal that authorized it."""
    match upload:
        case {"licence": {"proposal": dict(proposal), **authorization}}:
            authorization["proposal"] = migrate_proposal_v1(proposal)
            upload = upload | {"licence": authorization}
    return _replace_class_path(upload, "upload_type")


def _replace_class_path(document: dict[str, Any], key: str) -> dict[str, Any]:
    operation_id = _OPERATION_IDS_BY_V1_PATH.get(str(document.get(key)))
    return document | {key: operation_id} if operation_id else document
