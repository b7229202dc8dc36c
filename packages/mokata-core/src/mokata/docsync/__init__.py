"""Checking the claims of a project's docs against its code."""

lazy from mokata.docsync.audit import DocsAudit, audit_docs
lazy from mokata.docsync.findings import DocsFinding
lazy from mokata.docsync.mokata_references import CommandInfo, ProductInfo
lazy from mokata.docsync.reconcile import Reconcile

__all__ = ["CommandInfo", "DocsAudit", "DocsFinding", "ProductInfo", "Reconcile", "audit_docs"]
