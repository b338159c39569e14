"""The guard on webhook targets. The resolver and the transport are stand-ins: nothing connects."""

from datetime import UTC, datetime
from types import SimpleNamespace

import httpx2
import pytest

from runlore.model.errors import InvalidInput
from runlore.providers.courier import Courier

PUBLIC = "93.184.216.34"
HOOK = SimpleNamespace(url="https://hooks.example/in", secret="whsec_c2VjcmV0")


class Network:
    def __init__(self, *addresses, answer=None):
        self.addresses, self.requests = addresses, []
        self._answer = answer or httpx2.Response(204)

    def courier(self, allow_private=False):
        return Courier(allow_private, lambda _: self.addresses, httpx2.MockTransport(self._take))

    def _take(self, request):
        self.requests.append(request)
        return self._answer


def send(courier):
    return courier.send(HOOK, "job_1", "{}", datetime.now(UTC))


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 10.1.2.3 172.16.0.9 192.168.1.1 169.254.7.7 100.64.0.1 0.0.0.0 224.0.0.1
    ::1 :: fe80::1 fd00::1 fec0::1 ::ffff:10.1.2.3 64:ff9b::a01:203 2002:a01:203::""".split(),
)
def test_a_name_with_any_private_address_is_refused(address):
    network = Network(PUBLIC, address)
    with pytest.raises(InvalidInput, match="RUNLORE_WEBHOOKS_ALLOW_PRIVATE"):
        network.courier().check(HOOK.url)
    with pytest.raises(InvalidInput):
        send(network.courier())
    assert not network.requests
    assert send(network.courier(allow_private=True)) == 204


def test_each_delivery_checks_again_and_dials_the_address_that_it_checked():
    network = Network(PUBLIC)
    courier = network.courier()
    assert send(courier) == 204
    network.addresses = ["10.1.2.3"]
    with pytest.raises(InvalidInput):
        send(courier)
    [request] = network.requests
    assert (request.url.host, request.headers["host"]) == (PUBLIC, "hooks.example")


def test_a_redirect_is_not_followed():
    network = Network(PUBLIC, answer=httpx2.Response(307, headers={"location": "/elsewhere"}))
    assert send(network.courier()) == 307
    assert len(network.requests) == 1


@pytest.mark.parametrize("url", ["ftp://hooks.example", "hooks.example", "http://", "http://a:1e9"])
def test_only_http_urls_are_taken(url):
    with pytest.raises(InvalidInput, match="http or https"):
        Network(PUBLIC).courier().check(url)
