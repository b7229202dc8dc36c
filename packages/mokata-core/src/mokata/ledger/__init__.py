"""The hash-chained audit ledger, and the transactions that write to it."""

lazy from mokata.ledger.audit import explain_entry, read_last_entries
lazy from mokata.ledger.chain import LedgerEntry, parse_entry
lazy from mokata.ledger.transaction import recover_transaction

__all__ = [
    "LedgerEntry",
    "explain_entry",
    "parse_entry",
    "read_last_entries",
    "recover_transaction",
]
