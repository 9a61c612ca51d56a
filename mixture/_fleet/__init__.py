"""What every job on many series shares: their ids, failures and hierarchy, and its reconciliation."""
