"""Requests, answers and routes, shared by the server and the clients."""
