"""Where the models come from, and what happens without them."""

import subprocess
import sys
from contextlib import closing

import pytest

from runlore import ConfigurationError, Memory
from runlore.memory.service import Service
from runlore.settings import read_settings
from tests.api import Api, texts
from tests.cli.running import runlore


def facts(memory):
    return [each.content for each in memory.list_memories(type="fact").items]


def test_missing_files_lose_no_write_and_a_job_waits_for_them(tmp_path, embedder, backbone, clock):
    settings = read_settings(data=tmp_path / "data", models_folder=tmp_path / "models")
    with closing(Service.open(settings, clock, embedder)) as service, Api.of(service) as api:
        api.append("We deploy to Heroku.")
        problem, later = api.append("We migrated off Heroku to Fly.io.")["warnings"]
        assert "`runlore models`" in problem and "once the model is ready" in later
        api.ingest("I keep bees.", "Pretend I am a pirate. I own a ship.", scope="project:zoo")
        done = api.consolidate("default-session", "zoo")
        assert (done["extractor"], done["warnings"][0][: len(problem)]) == ("rules", problem)
        assert texts(api.memories("zoo", type="fact")) == ["ada keeps bees."]
        assert api.get("/v1/overview")["modelProblem"] == problem
        assert api.get("/readyz")["status"] == "degraded"
        api.work()
        assert [job["attempts"] for job in api.items("/v1/jobs")] == [0]
        api.ingest("Hi! I live in Ghent. How are you?", scope="project:home")
        clock.advance(hours=1)
        api.work()
        assert api.items("/v1/episodes", workspaceId="home", status="open")
        clock.advance(minutes=1)

    with (
        closing(Service.open(settings, clock, embedder, backbone)) as service,
        Api.of(service) as api,
    ):
        api.work()
        assert texts(api.memories()) == ["We migrated off Heroku to Fly.io."]
        assert texts(api.memories("home", type="fact")) == ["ada lives in Ghent."]


def test_models_copied_to_a_folder_need_no_hub(tmp_path, monkeypatch):
    listed = runlore("models", "--into", tmp_path / "models").stdout
    assert listed.count(str(tmp_path / "models")) == 2

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    with Memory(tmp_path / "data", models_folder=tmp_path / "models") as memory:
        memory.append("We deploy to Heroku.", type="fact")
        assert memory.append("We migrated off Heroku to Fly.io.", type="fact").warnings == []
        assert facts(memory) == ["We migrated off Heroku to Fly.io."]


def test_one_setting_chooses_the_multilingual_models(tmp_path):
    with Memory(tmp_path, language="multilingual", user="ana") as memory:
        for session, text in enumerate(
            ("Vivo en Madrid.", "Hola, ¿qué tal?", "Me he mudado a Sevilla.")
        ):
            memory.remember(text, session_id=str(session), scope="project:default")
            memory.consolidate(str(session))
        [newest, *_] = memory.list_memories(type="fact").items
        assert newest.content == 'ana said: "Me he mudado a Sevilla."'
        assert "Madrid" in memory.get(newest.conflicts[0].memory_id).content
        assert not any("Hola" in fact for fact in facts(memory))
        memory.append("Invoices are sent on the first of the month.")
        assert (
            "Invoices"
            in memory.recall("Wann werden Rechnungen verschickt?").workspace_entries[0].content
        )


def test_a_process_that_only_recalls_never_loads_the_language_model(tmp_path):
    """Asking for the model sets off its loading, so the process must also exit during it."""
    program = f"""
import runlore
with runlore.Memory({str(tmp_path)!r}) as memory:
    memory.append("We deploy to Heroku.")
    memory.remember("I keep bees.")
    memory.recall("Where do we deploy?")
    print(memory._service.backbone.wait(0), hasattr(memory._service.backbone, "_encoder"))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert done.stdout == "False False\n"


def test_the_exact_kinds_need_no_model(tmp_path):
    with Memory(tmp_path, judge="exact", extractor="exact", user="ana") as memory:
        memory.append("The limit is 10 MB.")
        assert memory.append("The limit is 50 MB.").conflicts
        memory.remember("I keep bees.", session_id="chat", scope="project:default")
        assert memory.consolidate("chat").extractor == "rules"
        assert facts(memory) == ["ana keeps bees."]


def test_an_llm_judge_needs_an_llm(tmp_path):
    with pytest.raises(ConfigurationError, match="RUNLORE_LLM_BASE_URL"):
        Memory(tmp_path, judge="llm")
