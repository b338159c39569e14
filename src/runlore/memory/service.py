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
from runlore.providers.hub import EMBEDDERS
from runlore.providers.llm import LLM
from runlore.settings import Settings, reveal
from runlore.store.database import Store
from runlore.understanding.backbone import Backbone
from runlore.understanding.exact_extractor import ExactExtractor
from runlore.understanding.exact_judge import ExactJudge
from runlore.understanding.extraction import Extractor
from runlore.understanding.judgement import Judge
from runlore.understanding.llm_extractor import LLMExtractor
from runlore.understanding.llm_judge import LLMJudge
from runlore.understanding.local_extractor import LocalExtractor
from runlore.understanding.local_judge import LocalJudge


@dataclass(frozen=True)
class Service:
    settings: Settings
    store: Store
    embedder: Embedder
    backbone: Backbone
    index: Catalog
    llm: LLM | None
    helix: Helix | None
    courier: Courier
    rates: Rates
    # How many seconds a write waits for the language model to load. None is however long it takes.
    patience: float | None = None

    @classmethod
    def open(
        cls,
        settings: Settings,
        clock: Clock = system_clock,
        embedder: Embedder | None = None,
        backbone: Backbone | None = None,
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
        backbone = backbone or Backbone(settings.language, settings.models_folder)
        return cls(settings, store, embedder, backbone, index, llm, helix, courier, rates)

    def judges(self, *, with_llm: bool = False) -> list[Judge]:
        """Each stands in for the one before it. `with_llm` says that the caller waits for one."""
        choice = self.settings.judge
        if choice == "exact":
            return [ExactJudge()]
        local = LocalJudge(self.backbone, self.patience)
        asks_llm = choice == "llm" or (choice == "auto" and with_llm)
        return [LLMJudge(self.llm), local] if self.llm and asks_llm else [local]

    def extractors(self) -> list[Extractor]:
        """Each reads what the one before it could not."""
        choice = self.settings.extractor
        llm = [LLMExtractor(self.llm)] if self.llm and choice == "auto" else []
        local = [] if choice == "exact" else [LocalExtractor(self.backbone)]
        return [*llm, *local, ExactExtractor()]

    @property
    def needs_backbone(self) -> bool:
        return self.settings.judge != "exact" or self.settings.extractor != "exact"

    def now(self) -> datetime:
        return self.store.clock()

    def close(self) -> None:
        if self.helix:
            self.helix.close()
        self.store.close()


def _started_embedder(settings: Settings) -> Embedder:
    embedder = Embedder(
        settings.embedder_model or EMBEDDERS[settings.language],
        file=settings.embedder_file,
        base_url=settings.embedder_base_url,
        api_key=reveal(settings.embedder_api_key),
        threads=settings.embedder_threads,
        folder=settings.models_folder,
    )
    embedder.start()
    return embedder


def _llm(settings: Settings) -> LLM | None:
    if settings.llm_base_url and settings.llm_model:
        key = reveal(settings.llm_api_key)
        return LLM(settings.llm_base_url, settings.llm_model, key, settings.llm_timeout_seconds)
    if settings.llm_base_url or settings.llm_model:
        raise ConfigurationError("An LLM needs both RUNLORE_LLM_BASE_URL and RUNLORE_LLM_MODEL.")
    if settings.judge == "llm":
        raise ConfigurationError(
            "RUNLORE_JUDGE=llm needs RUNLORE_LLM_BASE_URL and RUNLORE_LLM_MODEL."
        )
    return None
