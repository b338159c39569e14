"""Letting a request in: who it is from, and whether they are within their rate."""

from runlore.access import tokens
from runlore.access.callers import authenticate, caller_of, holder_of_key
from runlore.memory.service import Service
from runlore.model.access import Caller
from runlore.model.errors import Unauthenticated
from runlore.wire.access import Exchange, Refresh


def bearer(authorization: str | None) -> str:
    scheme, _, credential = (authorization or "").partition(" ")
    if scheme.lower() != "bearer" or not credential.strip():
        raise Unauthenticated("Authorization: send a key or a token as `Bearer <key>`.")
    return credential.strip()


def admit(service: Service, credential: str) -> Caller:
    return _within_rate(service, authenticate(service.store, credential))


def admit_by_body(service: Service, request: Exchange | Refresh) -> Caller:
    """Only a key buys tokens, or else one token could outlive its hour."""
    if isinstance(request, Refresh):
        claims = tokens.read(service.store, request.refresh_token, "refresh")
        return _within_rate(service, caller_of(service.store, claims))
    return _within_rate(service, holder_of_key(service.store, request.api_key))


def _within_rate(service: Service, caller: Caller) -> Caller:
    service.rates.spend(caller.key_id, service.now())
    return caller
