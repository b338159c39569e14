"""What waits for a person: quarantine, candidates and conventions."""
