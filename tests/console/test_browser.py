"""The console in real Chromium."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from tests.api import texts
from tests.console.visitor import ATTACK, PAGES

DECISION = "Money amounts are stored as integer cents."


def go(page, section):
    page.get_by_role("navigation", name="Console").get_by_role("link", name=section).click()


def confirm(page, verb):
    page.get_by_role("alertdialog").get_by_role("button", name=verb).click()


@pytest.fixture
def other_site():
    """A server of this test's own, which notes each request and answers with its `page`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(site.page.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as site:
        site.asked, site.page, site.url = [], "", f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        yield site
        site.shutdown()


def test_a_decision_of_two_workspaces_reaches_a_third_past_an_administrator(page, live):
    live.run("refunds", ("decision", DECISION), workspace="checkout")
    live.run("vat", ("decision", "We store money amounts as integer cents."), workspace="invoicing")
    unopposed = live.append("Reports go out on Mondays.", "reports", type="decision")
    assert live.recall("how is money stored?", "reports")["tenantEntries"] == []

    go(page, "Review")
    proposed = page.get_by_role("region", name="Proposed conventions")
    expect(proposed.locator(".evidence strong")).to_have_count(2)
    assert set(proposed.locator(".evidence strong").all_inner_texts()) == {"checkout", "invoicing"}
    proposed.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_role("status")).to_have_text("Approved 1 convention.")

    go(page, "Search")
    page.get_by_label("Question").fill("how is money stored?")
    page.get_by_label("Scope").select_option("project:reports")
    page.get_by_role("button", name="Search").click()
    recalled = page.get_by_role("region", name="Tenant conventions")
    expect(recalled).to_contain_text("integer cents")
    expect(recalled.get_by_label("Why it ranked").get_by_role("listitem").first).to_be_visible()

    opposed = live.append(DECISION.replace("are", "are not"), "reports", type="decision")
    assert opposed["confidence"] < unopposed["confidence"]
    recalled.get_by_role("link").click()
    drawn = page.get_by_role("region", name="Lineage").locator(".node strong")
    expect(drawn).to_have_text(["entry", "episode"] * 2 + ["fact", "fact", "convention"])
    conflicts = page.get_by_role("region", name="Conflicts")
    expect(conflicts).to_contain_text("are not stored")
    expect(conflicts).to_contain_text(f"{opposed['confidence']:.0%} confidence")

    page.get_by_role("link", name="In the audit log").click()
    expect(page.get_by_role("row").filter(has_text="convention.approve")).to_contain_text("ada")


def test_bulk_actions_take_only_what_is_selected(page, live):
    for number in range(3):
        live.append(f"Note {number}. {ATTACK}")
    go(page, "Review")
    page.get_by_label("Select: Note 0").check()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Reject selected").click()
    confirm(page, "Reject")
    expect(page.get_by_role("status")).to_have_text("Rejected 1 held write.")

    page.get_by_label("Select all: Quarantine").check()
    page.get_by_role("button", name="Release selected").click()
    expect(page.get_by_role("status")).to_have_text("Released 2 held writes.")
    assert sorted(text[:6] for text in texts(live.memories())) == ["Note 1", "Note 2"]


def test_forgetting_asks_first(page, live):
    memory = live.append("The cellar key is under the till.")
    page.goto(f"memories/{memory['id']}")
    page.get_by_role("button", name="Forget").click()
    confirm(page, "Cancel")
    assert live.memories()

    page.get_by_role("button", name="Forget").click()
    confirm(page, "Forget")
    expect(page.get_by_role("heading", level=1)).to_have_text("Forgotten")
    assert not live.memories()


def test_a_quarantined_image_is_never_requested(page, live, other_site):
    written = f'![a]({other_site.url}/a.png) <img src="{other_site.url}/b.png">'
    held = live.append(written)
    assert held["status"] == "quarantined"
    for path in ("review", f"memories/{held['id']}"):
        page.goto(path, wait_until="networkidle")
        expect(page.get_by_role("main")).to_contain_text(written)
        expect(page.locator("main img")).to_have_count(0)
    assert other_site.asked == []


def test_markup_is_shown_as_text_wherever_it_was_stored(page, live):
    mark = "\"'></a></title><blink>x</blink>"
    run = live.run(
        mark,
        ("decision", f"Menus say {mark} today."),
        ("action", mark, mark),
        ("approved_pattern", f"It works with {mark} too."),
        workspace=mark,
        goal=mark,
    )
    live.append(f"{mark} {ATTACK}", mark, metadata={mark: mark}, agentId=mark)
    live.post("/v1/keys", userId=mark, label=mark, workspaces=[mark], capabilities=["memory:read"])
    live.post("/me/scope-memberships", user_id=mark, scope_id=f"team:{mark}", role=mark)
    for path in [
        *[
            "",
            "review",
            "memories",
            "episodes",
            "procedures",
            "keys",
            "grants",
            "settings",
            "audit",
        ],
        f"search?q={mark}",
        f"episodes/{run['episodeId']}",
        f"procedures/{run['procedureIds'][0]}",
        f"memories/{run['factIds'][0]}",
    ]:
        page.goto(path)
        expect(page.get_by_role("main")).to_contain_text(mark)
        expect(page.locator("blink")).to_have_count(0)


def test_a_form_on_another_port_changes_nothing_even_with_the_token(page, live, server, other_site):
    held = live.append(ATTACK)
    fields = {"queue": "quarantine", "action": "release", "id": held["id"]}
    fields["csrf"] = page.locator("[name=csrf]").first.input_value()
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in fields.items())
    other_site.page = f'<form method="post" action="{server.url}/console/review">{inputs}<button>Go'
    page.goto(other_site.url)
    page.get_by_role("button").click()
    expect(page.get_by_role("heading")).to_have_text("Nothing was changed")
    assert live.items("/v1/quarantine")


def test_a_review_by_keyboard_alone(page, live):
    live.append(ATTACK)
    page.goto("review?queue=quarantine")
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Skip to the page")
    page.keyboard.press("Enter")
    for wanted in ("Reject", "Cancel"):
        for _ in range(15):
            page.keyboard.press("Tab")
            if page.locator(":focus").inner_text() == wanted:
                break
        page.keyboard.press("Enter" if wanted == "Reject" else "Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Rejected 1 held write.")

    page.wait_for_load_state()
    page.keyboard.press("/")
    expect(page.get_by_label("Question")).to_be_focused()


def test_every_page_fits_a_phone(page, live):
    long = "https://example.com/" + "a" * 200
    run = live.run("r" * 100, ("approved_pattern", f"See {long} first."), workspace="w" * 100)
    live.append(f"{long} {ATTACK}")
    page.set_viewport_size({"width": 360, "height": 740})
    details = [f"episodes/{run['episodeId']}", f"memories/{run['factIds'][0]}", "search?q=see"]
    for path in [*PAGES, *details]:
        page.goto(path)
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 360, path
    page.get_by_role("button", name="Menu").click()
    go(page, "Keys")
    expect(page.get_by_role("heading", level=1)).to_have_text("Keys")


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    def background():
        return page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("button", name="Light theme").click()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_settings_keep_what_was_not_touched(page, live):
    before = live.get("/v1/workspaces/menu/settings")
    page.goto("settings?workspace=menu")
    page.get_by_label("Hold extracted facts").check()
    page.get_by_label("Facts from one entry").fill("5")
    page.get_by_label("A new type").fill("Recipe")
    page.get_by_role("button", name="Save workspace settings").click()
    expect(page.get_by_role("status")).to_contain_text("saved")

    before["promotion"]["workspaceCandidates"]["enabled"] = True
    before["consolidation"]["maxFactsPerEntry"] = 5
    before["semanticCategories"]["recipe"] = {"promotable": True}
    assert live.get("/v1/workspaces/menu/settings") == before
    patch = live.items("/v1/audit", action="settings.change")[0]["details"]["patch"]
    assert patch["consolidation"] == {"maxFactsPerEntry": 5}
