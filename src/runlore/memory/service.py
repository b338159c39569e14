"""What every operation works with."""

from dataclasses import dataclass
from datetime import datetime

from runlore.access.rates import Rates
from runlore.index.catalog import Catalog
from runlore.index.helix import Helix, open_helix
from runlore.model.clock import Clock, system_clock
from runlore.model.errors import ConfigurationError
from runlore.providers.courier import Courier
from runlore.providers.embedder import Embedder
from runlore.providers.llm import LLM
from runlore.settings import Settings, reveal
from runlore.store.database import Store


@dataclass(frozen=True)
class Service:
    settings: Settings
    store: Store
    embedder: Embedder
    index: Catalog
    llm: LLM | None
    helix: Helix | None
    courier: Courier
    rates: Rates

    @classmethod
    def open(
        cls, settings: Settings, clock: Clock = system_clock, embedder: Embedder | None = None
    ) -> "Service":
        """Open the store, and start loading the embedder without waiting for it."""
        llm = _llm(settings)
        helix = (
            open_helix(settings.helix, reveal(settings.helix_api_key)) if settings.helix else None
        )
        store = Store.open(settings.data, reveal(settings.database_url), clock)
        embedder = embedder or _started_embedder(settings)
        index = Catalog(
            store, embedder.name, settings.index_megabytes * 2**20, settings.index_passages
        )
        courier, rates = Courier(settings.webhooks_allow_private), Rates(settings.rate_per_minute)
        return cls(settings, store, embedder, index, llm, helix, courier, rates)

    def now(self) -> datetime:
        return self.store.clock()

    def close(self) -> None:
        if self.helix:
            self.helix.close()
        self.store.close()


def _started_embedder(settings: Settings) -> Embedder:
    embedder = Embedder(
        settings.embedder_model,
        file=settings.embedder_file,
        base_url=settings.embedder_base_url,
        api_key=reveal(settings.embedder_api_key),
        threads=settings.embedder_threads,
    )
    embedder.start()
    return embedder


def _llm(settings: Settings) -> LLM | None:
    if settings.llm_base_url and settings.llm_model:
        key = reveal(settings.llm_api_key)
        return LLM(settings.llm_base_url, settings.llm_model, key, settings.llm_timeout_seconds)
    if settings.llm_base_url or settings.llm_model:
        raise ConfigurationError("An LLM needs both RUNLORE_LLM_BASE_URL and RUNLORE_LLM_MODEL.")
    return None
