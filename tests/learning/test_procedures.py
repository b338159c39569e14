import json

import pytest

APPROVED = ("approved_pattern", "Task completed successfully.")


def call(tool, **arguments):
    return ("action", f"{tool}({json.dumps(arguments)})", tool)


def refund(customer, order, *more):
    return [call("find_customer", user_id=customer), *more, call("refund_order", order_id=order)]


def prose(*steps):
    return [("action", step) for step in steps]


def learned(api, *, general):
    found = api.items("/v1/procedures", workspaceId="menu")
    return [procedure for procedure in found if procedure["general"] is general]


def steps(procedure):
    return [step["text"] for step in procedure["steps"]]


def words(procedure):
    return " ".join([procedure["goal"], *steps(procedure), *procedure["pitfalls"]])


def test_looking_around_more_validates_a_procedure_and_acting_otherwise_makes_another(api):
    api.run("1", *refund("mia_li_3668", "W100"), APPROVED)
    api.run("2", *refund("tom_ng_1200", "W200", call("get_policy")), APPROVED)
    api.run("3", *refund("eva_ko_7731", "W300", call("block_card")), APPROVED)

    assert sorted(each["successCount"] for each in learned(api, general=False)) == [1, 2]
    (general,) = learned(api, general=True)
    assert steps(general) == [
        'find_customer({"user_id": <user_id>})',
        'refund_order({"order_id": <order_id>})',
        APPROVED[1],
    ]


def test_a_setting_that_never_varied_stays_in_the_general_procedure(api):
    for service in ("billing", "search"):
        api.run(service, call("deploy", service=service, region="eu-west"), APPROVED)

    (general,) = learned(api, general=True)
    assert steps(general)[0] == 'deploy({"service": <service>, "region": "eu-west"})'


@pytest.mark.parametrize(
    "wording",
    [
        '{{"user_id": "mia_li_3668", "name": "Mia Li", "order": "{order}", "city": "Austin"}}',
        "refund user_id=mia_li_3668 name=Mia order={order} city=Austin",
        "Refunded order {order} of Mia Li (mia_li_3668) in Austin",
        "Mia Li wanted order {order} refunded to mia.li@example.com, in Austin",
    ],
)
def test_no_value_of_a_customer_stays_even_if_every_run_was_theirs(api, wording):
    entry = ("action", wording.format(order="W4821"), "refund_order")
    goal = "Mia wants a refund of $45.90 for order W4821, sent to Austin on May 20"
    for run in "12":
        api.run(run, entry, APPROVED, goal=goal)
    api.run("3", entry, ("violation", "Refunded Tom Ng twice for W7777."), goal=goal)

    (general,) = learned(api, general=True)
    assert general["pitfalls"] == ["Refunded <value> twice for <value>."]
    assert "wants a refund of <amount>" in general["goal"] and "<value>" not in general["goal"]
    for value in ("Mia", "mia", "Li", "3668", "W4821", "Austin", "45.90", "May"):
        assert value not in words(general)


def test_runs_in_prose_that_differ_in_values_become_a_general_procedure(api):
    def release(service, *more):
        return prose(
            f"Ran the {service} tests with Playwright",
            f"Built the image of the {service} service",
            *more,
            f"Deployed the {service} service to staging",
        )

    api.run("1", *release("billing"), APPROVED, goal="Release the billing service")
    api.run("2", *release("search", "Told the team"), APPROVED, goal="Release the search service")
    api.run("3", *prose("Rotated the signing keys", "Restarted the gateway"), APPROVED)

    (general,) = learned(api, general=True)
    assert general["goal"] == "Release the billing service"
    assert steps(general)[:3] == [
        "Ran the <value> tests with Playwright",
        "Built the image of the <value> service",
        "Deployed the <value> service to staging",
    ]
    assert api.recall("release the menu service")["procedures"][0]["id"] == general["id"]


def test_calls_of_other_functions_are_other_steps_without_metadata_too(api):
    for run, tool in enumerate(("cancel_order", "ship_order")):
        api.run(str(run), *prose(f"Called {tool} with the order of the customer"), APPROVED)

    assert len(learned(api, general=False)) == 2
    assert learned(api, general=True) == []


def test_a_story_that_one_run_told_is_not_in_the_general_procedure(api):
    stories = [
        "the caller's wife has died and he cannot travel, although the fare allows no change at all"
        " and he has asked twice now for somebody who could make an exception",
        "the caller is ill and says that she bought insurance, but the system shows none and she"
        " will not accept that the fare cannot be refunded without it in any way",
    ]
    for run, story in enumerate(stories):
        api.run(str(run), ("action", f"Handed over because {story}", "hand_over"), APPROVED)

    (general,) = learned(api, general=True)
    assert steps(general)[0] == "Handed over because the <value>"


def test_a_failed_run_lowers_only_the_procedure_that_it_followed(api):
    api.run("1", *refund("mia_li_3668", "W100"), APPROVED, goal="Refund an order")
    api.run("2", call("ship_order", order_id="W200"), APPROVED, goal="Ship an order")
    api.run("3", *refund("tom_ng_1200", "W300"), ("violation", "Refunded after the deadline."))

    by_goal = {each["goal"]: each for each in learned(api, general=False)}
    refunding, shipping = by_goal["Refund an order"], by_goal["Ship an order"]
    assert (refunding["failureCount"], shipping["failureCount"]) == (1, 0)
    assert refunding["pitfalls"] == ["Refunded after the deadline."]
    assert refunding["confidence"] < shipping["confidence"]


def test_a_procedure_is_recalled_by_a_goal_in_other_words(api):
    api.run("1", *refund("mia_li_3668", "W100"), APPROVED, goal="Refund a damaged order")
    api.run("2", call("reset_password"), APPROVED, goal="Help a user who cannot sign in")

    found = api.recall("the customer wants their money back for a broken item")["procedures"]
    assert found[0]["goal"] == "Refund a damaged order"


def test_the_goal_of_a_failed_run_recalls_the_procedure_with_its_pitfall(api):
    api.run("1", *refund("mia_li_3668", "W100"), APPROVED, goal="Settle a complaint")
    api.run("2", call("ship_order", order_id="W200"), APPROVED, goal="Send a gift to a friend")
    pitfall = "Refunded a gift card in cash."
    api.run("3", *refund("tom_ng_1200", "W300"), ("violation", pitfall), goal="Return a gift card")

    assert api.recall("Return a gift card")["procedures"][0]["pitfalls"] == [pitfall]


def test_a_bare_approval_is_no_procedure_to_recall(api):
    api.run("1", APPROVED, goal="Refund an order")
    api.run("2", ("approved_pattern", "Refund to the original card."), goal="Refund an order")

    found = api.recall("Refund an order")["procedures"]
    assert [steps(each) for each in found] == [["Refund to the original card."]]


def test_a_general_goal_has_no_courtesies(api):
    goal = "Hi there! I need to return an order. Can you help me with that?"
    for run in "12":
        api.run(run, *refund("mia_li_3668", "W100"), APPROVED, goal=goal)

    assert learned(api, general=True)[0]["goal"] == "I need to return an order."


def test_the_context_shows_a_long_procedure_by_its_tools(api):
    notes = [call("read_notes", page=page, about="the customer's history " * 5) for page in (1, 2)]
    api.run("1", *refund("mia_li_3668", "W100", *notes), APPROVED, goal="Refund an order")

    context = api.recall("Refund an order")["context"]
    assert 'Steps: (1) find_customer (2) read_notes (3) refund_order"' in context


def test_the_story_after_a_steps_label_does_not_make_it_another_step(api):
    for story in ("the parcel never came", "the card was charged twice"):
        api.run(story, *prose(f"Hand over to support: {f'{story} and ' * 5}so on"), APPROVED)

    assert [each["successCount"] for each in learned(api, general=False)] == [2]


MAKE_TEST = ("action", "make test", "shell")


def test_a_step_that_every_task_takes_makes_no_two_tasks_one(api):
    api.run("1", MAKE_TEST, APPROVED, goal="Debug Stripe webhook signature failures")
    api.run("2", MAKE_TEST, APPROVED, goal="Build the invoice list page")
    api.run("3", MAKE_TEST, ("violation", "The lock file broke."), goal="Upgrade the framework")
    api.run("4", MAKE_TEST, ("violation", "Something broke."))

    assert learned(api, general=True) == []
    counts = [(each["successCount"], each["failureCount"]) for each in learned(api, general=False)]
    assert counts == [(1, 0), (1, 0)]


def test_a_procedure_with_nothing_to_teach_is_not_told(api):
    for vendor in ("Stripe", "GitHub"):
        api.run(vendor, MAKE_TEST, APPROVED, goal=f"Debug {vendor} webhook signature failures")

    assert "<value>" not in learned(api, general=True)[0]["goal"]
    assert "make test" not in api.recall("Debug Slack webhook signature failures")["context"]


def test_steps_that_other_tasks_take_too_teach_nothing(api):
    routine = prose("Ran the linter and the type checker", "Opened a pull request for review")
    api.run("1", *routine, APPROVED, goal="Build the invoice list page")
    assert "Ran the linter" in api.recall("Build the orders list page")["context"]
    api.run("2", *routine, APPROVED, goal="Rotate the signing keys")
    assert "Ran the linter" not in api.recall("Build the orders list page")["context"]


def report(api, name, ending=APPROVED):
    steps = call("run_report", report=name), ending
    return api.run(f"{name}-{ending[0]}", *steps, goal=f"Generate the {name} report")


def test_a_specific_procedure_counts_only_the_runs_for_its_own_task(api):
    for name in ("sales", "churn", "sales", "payroll"):
        report(api, name)
    report(api, "stock", ("violation", "Sent it to the wrong team."))

    (specific,), (general,) = learned(api, general=False), learned(api, general=True)
    counts = [(p["goal"], p["successCount"], p["failureCount"]) for p in (specific, general)]
    assert counts == [("Generate the sales report", 2, 0), ("Generate the <report> report", 4, 1)]


def test_what_a_run_taught_outlives_the_run_that_it_was_like(api):
    first, _ = report(api, "sales"), report(api, "churn")
    api.delete(f"/v1/episodes/{first['episodeId']}")

    assert learned(api, general=True) == []
    assert [each["goal"] for each in learned(api, general=False)] == ["Generate the churn report"]
