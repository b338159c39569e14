"""A function for each page and each action. They ask the same operations as the API."""
