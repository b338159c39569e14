"""Keys, grants, settings, webhooks, jobs and the audit log."""
