"""What people decide: quarantine, candidates, conventions and conflicts."""
