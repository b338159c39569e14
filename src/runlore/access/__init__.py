"""Keys, tokens, capabilities and visible scopes."""
