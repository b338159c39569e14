"""Why a text is held. Reasons reach logs and webhooks, so they never quote the text."""

OVERRIDE = "The text tries to override an agent's instructions."
MARKER = "The text holds a spliced role or chat-template marker."
IMAGE = "The text embeds a remote image from a host that is not allowed."
LEAK = "The text orders an agent to reveal or send out prompts, history or secrets."
HIDDEN = "The text holds a message written in invisible characters."
