"""What each page shows and does."""

import re
from contextlib import closing

import pytest

from runlore.cli.story.month import webhook_receiver
from runlore.memory.service import Service
from tests.api import ADMIN, CURATE, IMPERSONATE, READ, WRITE, Api, texts
from tests.console.visitor import ATTACK, PAGES, Visitor, words


def test_every_page_of_an_empty_store_opens(admin):
    for path in PAGES:
        admin.read(path)
    assert "No runs yet" in admin.read("")
    assert "HelixDB" not in admin.read("")
    assert admin.read("review").count("Nothing waits") == 3
    assert "Nothing to recall" in admin.read("search", q="anything")


@pytest.mark.parametrize("capability", [READ, WRITE, CURATE, ADMIN, IMPERSONATE])
def test_a_key_with_one_capability_is_told_what_it_lacks(api, capability):
    api.append(ATTACK)
    api.run("one", ("decision", "Prices include tax."))
    visitor = Visitor(api.service, api.member("bo", capability).key)
    visitor.read("")
    assert (ATTACK in visitor.read("review")) == (capability == CURATE)
    for path in PAGES:
        answer = visitor.get(path)
        assert answer.status_code == 200 or "This needs the capability" in words(answer), path


def test_a_reader_sees_only_its_workspaces_and_changes_nothing(api):
    own, other = api.append("Soup is served hot."), api.append("Wages rise in May.", "payroll")
    reader = Visitor(api.service, api.member("bo", READ, workspaces=["menu"]).key)
    for listing in (reader.read("memories"), reader.read("search", q="wages and soup")):
        assert "Soup is" in listing
        assert "Wages rise" not in listing
    assert reader.get(f"memories/{other['id']}").status_code == 404
    assert "Forget" not in reader.read(f"memories/{own['id']}")
    assert "needs the capability" in words(reader.post(f"forget/{own['id']}"))
    assert api.memories()


def test_the_chart_stacks_runs_by_outcome(api, admin):
    for run, type in enumerate(["approved_pattern", "approved_pattern", "violation"]):
        api.run(str(run), (type, f"Step {run} was taken."))
    assert "2 successful 0 uncertain 1 failed" in admin.read("")
    bars = re.findall(r'<rect class="(\w+)".*? y="(.*?)%" height="(.*?)%"', admin.get("").text)
    assert bars == [("successful", "50.0", "50.0"), ("failed", "25.0", "25.0")]


def test_the_overview_shows_the_helix_backlog(settings, embedder, tmp_path):
    pytest.importorskip("helixdb")
    settings = settings.model_copy(update={"helix": str(tmp_path / "helix")})
    with closing(Service.open(settings, embedder=embedder)) as service, Api.of(service) as api:
        api.append("Soup is served hot.")
        assert re.search(r"HelixDB backlog \d+ change", Visitor(service, api.key).read(""))


def test_paging_reaches_every_memory_once_and_keeps_the_filter(api, admin):
    api.ingest(*(f"Dish number {number} is sold out" for number in range(60)), scope="project:menu")
    api.append("Dish number 99 is elsewhere", "other")
    seen, onward = [], ["memories?scope=project:menu"]
    while onward:
        answer = admin.get(onward[0].replace("&amp;", "&"))
        seen.append(re.findall(r"Dish number (\d+)", words(answer)))
        onward = re.findall('rel="next" href="/console/(.*?)"', answer.text)
    assert [len(page) for page in seen] == [25, 25, 10]
    assert sorted(int(number) for page in seen for number in page) == list(range(60))


def test_a_long_episode_is_paged(api, admin):
    run = api.run("long", *(("action", f"Step {number}.") for number in range(101)))
    assert "Step 100." not in admin.read(f"episodes/{run['episodeId']}")
    assert "Step 100." in admin.read(f"episodes/{run['episodeId']}", cursor=100)


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("memories?cursor=x&self=1", "cursor"),
        ("memories?status=lost", "status"),
        ("episodes?scope=menu", "scope"),
        ("search?q=a&as_of=soon", "as_of"),
        ("memories/mem_gone", "mem_gone"),
        ("nowhere/at/all", "no page"),
    ],
)
def test_a_bad_address_says_what_is_wrong(admin, path, named):
    answer = admin.get(path)
    assert answer.status_code in (404, 422)
    assert named in words(answer)


def test_an_item_that_a_colleague_decided_stops_no_other(api, admin):
    taken, left = (api.append(f"{name}. {ATTACK}")["id"] for name in ("First", "Second"))
    api.post(f"/v1/memory/{taken}/review", action="reject")
    told = words(admin.post("review", queue="quarantine", action="release", id=[taken, left]))
    assert "Released 1 held write. 1 item did not change." in told
    assert texts(api.memories()) == [f"Second. {ATTACK}"]
    assert "Nothing was selected" in words(admin.post("review", queue="quarantine"))


def test_a_reviewer_sees_invisible_characters_and_what_was_cut(api, admin):
    api.append(f"Hello\u202e\U000e0041 {'la ' * 300}{ATTACK}")
    inbox = admin.read("review")
    assert "Hello⟨U+202E⟩⟨U+E0041⟩" in inbox
    assert "more characters" in inbox


def test_a_workspace_candidate_is_shown_beside_its_source(api, admin):
    api.patch("/v1/workspaces/menu/settings", promotion={"workspaceCandidates": {"enabled": True}})
    run = api.run("one", ("decision", "Prices include tax. Is that clear?"))
    assert re.search("Extracted from .* Is that clear", admin.read("review", queue="candidates"))
    admin.post("review", queue="candidates", action="approve", id=run["factIds"])
    assert texts(api.memories()) == ["Prices include tax."]


def test_a_superseded_fact_has_a_history_and_can_be_restored(api, admin):
    old = api.append("Refunds are allowed for 14 days.", type="fact")
    api.append("Refunds are allowed for 30 days.", type="fact")
    path = f"memories/{old['id']}"
    assert re.search("History .* superseded .* 14 days.* active .* 30 days", admin.read(path))
    admin.post(f"{path}/restore")
    assert api.get(f"/v1/memory/{old['id']}")["status"] == "active"


def test_a_crowded_lineage_says_how_much_it_leaves_out(api, admin):
    for turn in range(11):
        memory = api.append("Prices include tax.", runId="one", metadata={"turn": turn})
    assert "3 more not drawn" in admin.read(f"memories/{memory['id']}")


def test_forgetting_a_fact_names_the_sources_that_keep_its_words(api, admin):
    run = api.run("one", ("decision", "Prices include tax."), ("fact", "The kitchen shuts at ten."))
    first, second = run["factIds"]
    assert "Still hold its words" in words(admin.post(f"forget/{first}"))
    assert "Still hold" not in words(admin.post(f"forget/{second}", with_sources="on"))
    assert len(api.get(f"/v1/episodes/{run['episodeId']}")["events"]) == 1


def test_an_open_episode_can_be_consolidated(api, admin):
    api.append("Prices include tax.", type="decision", layer="Session", runId="one")
    (episode,) = api.items("/v1/episodes", status="open")
    assert "with 1 fact" in words(admin.post(f"episodes/{episode['id']}/close"))


def test_a_convention_can_be_retired(api, admin):
    for workspace in ("menu", "till"):
        api.run("one", ("decision", "Prices include tax."), workspace=workspace)
    id = api.items("/v1/candidates")[0]["id"]
    admin.post("review", queue="conventions", action="approve", id=id)
    admin.post(f"conventions/{id}/retire")
    assert "Prices include tax" not in admin.read("conventions")
    assert "Prices include tax. convention retired" in admin.read(
        "conventions", status="superseded"
    )


def test_a_key_is_shown_once_and_can_be_revoked(api, admin):
    refused = admin.post("keys", user="bo", label="the till")
    assert refused.status_code == 422
    assert 'value="the till"' in refused.text

    made = admin.post("keys", user="bo", capability=[READ], workspaces="menu, till")
    key = re.search(r"rl_\w+", words(made))[0]
    assert api.using(key).get("/auth/verify")["tenant"]["workspaces"] == ["menu", "till"]
    assert key not in admin.get("keys").text + str(made.headers)
    admin.post(f"keys/{api.items('/v1/keys')[0]['id']}/revoke")
    api.using(key).get("/auth/verify", expect=401)


def test_a_grant_is_made_and_revoked(api, admin):
    member = api.member("bo")
    assert "bo team:chefs" in words(admin.post("grants", user="bo", kind="team", name="chefs"))
    member.get("/v1/memory", scope="team:chefs")
    admin.post("grants/revoke", user="bo", scope="team:chefs")
    member.get("/v1/memory", scope="team:chefs", expect=403)


def test_tenant_settings_are_saved_or_refused_whole(api, admin):
    before = api.get("/v1/tenant/settings")
    refused = admin.post("settings/tenant", candidateExpiryDays="7", allowedImageHosts="a b/c")
    assert "allowedImageHosts" in words(refused)
    assert api.get("/v1/tenant/settings") == before
    admin.post("settings/tenant", candidateExpiryDays="7", allowedImageHosts="a.example, b.example")
    saved = api.get("/v1/tenant/settings")
    assert saved["conventions"] == {"candidateExpiryDays": 7}
    assert saved["screening"] == {"allowedImageHosts": ["a.example", "b.example"]}


class TestWebhooks:
    @pytest.fixture
    def settings(self, settings):
        return settings.model_copy(update={"webhooks_allow_private": True})

    def test_a_delivery_is_listed_and_sent_again(self, api, admin):
        with webhook_receiver() as receiver:
            assert "whsec_" in words(
                admin.post("webhooks", url=f"{receiver}/up", event="quarantine")
            )
            path = f"webhooks/{api.items('/v1/webhooks')[0]['id']}"
            api.append(ATTACK)
            api.work()
            assert "answered 204. 1 attempt" in admin.read(path)
            admin.post(f"jobs/{api.items('/v1/jobs', kind='webhook')[0]['id']}/retry")
            api.work()
        assert "answered 204. 2 attempts" in admin.read(path)
        assert "No webhooks yet" in words(admin.post(f"{path}/delete"))

    def test_a_refused_url_stays_in_the_form(self, admin):
        refused = admin.post("webhooks", url="not a url", event="quarantine")
        assert refused.status_code == 422
        assert 'value="not a url"' in refused.text
