"""What a scope believes: merging, superseding and linking its facts."""
