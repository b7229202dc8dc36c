"""The registry of operations that are stored, so that a later command can execute them.

A stored operation names its class by a stable id. The classes belong to higher layers, so the
registry holds their import paths, and a test checks that it lists every one.
"""

import pkgutil

from mokata.codec import load
from mokata.errors import RefusedError
from mokata.records import Record

OPERATION_CLASS_PATHS = {
    "accept": "mokata.workflow.ship:AcceptExceptionsRequest",
    "apply_proposal": "mokata.memory.issues:ResolveMemoryIssue",
    "approach_approve": "mokata.workflow.brainstorm:ApproveApproachRequest",
    "audit_consent": "mokata.team.shared_audit:SetAuditConsent",
    "audit_share": "mokata.team.shared_audit:ShareAudit",
    "audit_share_upload": "mokata.team.shared_audit:_AuditUpload",
    "brainstorm": "mokata.workflow.brainstorm:StartBrainstormRequest",
    "config_set": "mokata.admin.config_set:SetConfigRequest",
    "consolidate": "mokata.memory.consolidation:ConsolidateMemory",
    "docsync": "mokata.docsync.reconcile:Reconcile",
    "export_stack": "mokata.sharing.stack_file:ExportStack",
    "fix": "mokata.workflow.specs.emit:FixRequest",
    "gate_override": "mokata.workflow.overrides:OverrideGateRequest",
    "graph_adopt": "mokata.admin.graph_adopt:AdoptGraphRequest",
    "import_stack": "mokata.sharing.stack_install:ImportStack",
    "init": "mokata.admin.init:InitRequest",
    "lanes_merge": "mokata.workflow.lanes.merge:MergeLanesRequest",
    "lanes_start": "mokata.workflow.lanes.start:StartLanesRequest",
    "memory_edit": "mokata.memory.edit:EditItem",
    "memory_export": "mokata.memory.import_export:ExportMemory",
    "memory_forget": "mokata.memory.edit:ForgetItem",
    "memory_import": "mokata.memory.import_export:ImportMemory",
    "memory_migrate": "mokata.team.migration:MigrateMemory",
    "memory_migrate_drop_source": "mokata.team.migration:DropMigrationSource",
    "memory_promote": "mokata.memory.edit:PromoteRule",
    "memory_reembed": "mokata.memory.vectors:ReembedMemory",
    "memory_review": "mokata.memory.review:ReviewItem",
    "mode_set": "mokata.team.setup:SetMode",
    "park": "mokata.workflow.lifecycle:ParkRequest",
    "plan_export": "mokata.workflow.planning.plans:ExportPlanRequest",
    "reconfigure": "mokata.admin.reconfigure:ReconfigureRequest",
    "remember": "mokata.memory.edit:RememberItem",
    "repair": "mokata.admin.repair:RepairRequest",
    "reset": "mokata.admin.reset:ResetRequest",
    "resume": "mokata.workflow.lifecycle:ResumeRequest",
    "rule_override": "mokata.memory.edit:OverrideRule",
    "secret_ignore": "mokata.admin.secret_ignores:IgnoreSecretRequest",
    "session_name": "mokata.sharing.bundle_push:NameSession",
    "session_name_upload": "mokata.sharing.bundle_push:_RunTagUpload",
    "session_pull": "mokata.sharing.bundle_pull:PullSession",
    "session_pull_worktree": "mokata.sharing.bundle_pull:PullIntoWorktree",
    "session_push": "mokata.sharing.bundle_push:PushSession",
    "setup": "mokata.admin.setup:SetupRequest",
    "ship": "mokata.workflow.ship:ShipRequest",
    "skill_author": "mokata.admin.skill_author:AuthorSkillRequest",
    "spec_amend": "mokata.workflow.specs.emit:AmendSpecRequest",
    "spec_check": "mokata.verification.regression.check:SpecCheck",
    "spec_emit": "mokata.workflow.specs.emit:EmitSpecRequest",
    "spec_import": "mokata.spec_import.importer:SaveDrafts",
    "spec_import_discard": "mokata.workflow.specs.discard_draft:DiscardDraftRequest",
    "stacks_install": "mokata.sharing.stack_install:InstallStack",
    "sync_resolve": "mokata.team.conflicts:ResolveConflict",
    "sync_share_existing": "mokata.team.conflicts:ShareExistingWrites",
    "team_adopt": "mokata.sharing.stack_install:AdoptTeam",
    "team_compose": "mokata.team.setup:WriteCompose",
    "team_connect": "mokata.team.setup:ConnectTeam",
    "team_disconnect": "mokata.team.setup:DisconnectTeam",
    "team_init": "mokata.team.setup:InitTeam",
    "team_init_upload": "mokata.team.setup:_ProvisionUpload",
    "unsetup": "mokata.admin.setup:UnsetupRequest",
    "upgrade": "mokata.admin.release.upgrade:UpgradeRequest",
    "upload": "mokata.team.uploads:Upload",
    "vault_merge": "mokata.sharing.vault:MergeVault",
    "vault_push": "mokata.sharing.vault:PushToVault",
    "worktree_create": "mokata.workflow.worktrees:CreateWorktreeRequest",
}


def get_operation_id(operation: Record) -> str:
    """Return the id under which `operation` is stored."""
    class_path = f"{type(operation).__module__}:{type(operation).__name__}"
    return next(key for key, path in OPERATION_CLASS_PATHS.items() if path == class_path)


def deserialize_operation[R: Record](base_class: type[R], operation_id: str, fields: object) -> R:
    """Build a registered subclass of `base_class` from its stored `fields`."""
    class_path = OPERATION_CLASS_PATHS.get(operation_id)
    operation_class = class_path and pkgutil.resolve_name(class_path)
    if not (isinstance(operation_class, type) and issubclass(operation_class, base_class)):
        cause = f"This mokata does not know the operation {operation_id}."
        raise RefusedError("unknown-proposal", cause, "Propose the change again.")
    return load(operation_class, fields)
