import pytest

from analyzers import Passage, Retrieval, Tool, diagnose
from analyzers.run import Message
from tests.support.runs import call, findings, reply, run, timed, turn, user

ORDER = {
    "id": "ORD-48213",
    "placed": "2026-05-03",
    "status": "shipped",
    "items": [{"name": "kettle", "price": 49.9, "qty": 2}, {"name": "mug", "price": 12.25, "qty": 3}],
    "shipping": 6.5,
}


def flagged(built, severity="alert"):
    found = findings(built, "ungrounded-value")
    return [value for finding in found if finding.severity == severity for value in finding.values]


def answering(result, answer, question="Tell me about it.", **fields):
    return run(user(question), call("get_record", {"topic": "it"}, result), reply(answer), **fields)


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("Your tracking number is JD3495457296.", "JD3495457296"),
        ("It ships as 1Z999AA10198765401.", "1Z999AA10198765401"),
        ("See ticket OPS-771 for the history.", "OPS-771"),
        ("The ticket is CS-4471.", "CS-4471"),
        ("It was fixed in PR #482.", "#482"),
        ("It broke in commit 9f3c2ab.", "9f3c2ab"),
        ("The job was 3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c.", "3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c"),
        ("Run 5130760280 failed.", "5130760280"),
        ("The charge is ch_3NqT8k2eZvKYlo2C.", "ch_3NqT8k2eZvKYlo2C"),
        ("It runs on i-0a1b2c3d4e5f67890.", "i-0a1b2c3d4e5f67890"),
        ("Your confirmation code is QXZPLM.", "QXZPLM"),
        ("Your booking K7M2PQ is confirmed.", "K7M2PQ"),
        ("It went to your card ending in 8841.", "8841"),
        ("Production is on v4.11.3.", "v4.11.3"),
        ("The service runs version 2.8.", "2.8"),
        ("It failed on feat/retry-webhooks.", "feat/retry-webhooks"),
        ("It failed on branch `ana/new-parser`.", "ana/new-parser"),
        ("It last ran at 2026-10-19T11:24:31Z.", "2026-10-19T11:24:31Z"),
        ("It will arrive on 2026-11-20.", "2026-11-20"),
        ("It should arrive on November 20.", "November 20"),
        ("The estimated delivery is 20 May 2026.", "20 May 2026"),
        ("It was delivered at 14:37.", "14:37"),
        ("You can track it at https://track.parcels.io/p/88XK21.", "https://track.parcels.io/p/88XK21"),
        ("Download your invoice at https://pay.acme.io/invoices/latest.", "https://pay.acme.io/invoices/latest"),
        ("The owner is dana.reyes@acme.io.", "dana.reyes@acme.io"),
        ("It is going to 742 Evergreen Terrace.", "742 Evergreen Terrace"),
        ("The host is 10.42.7.19.", "10.42.7.19"),
        ("Call the destination on +1 415 555 0142.", "+1 415 555 0142"),
        ('{"answer": "Shipped.\\nTracking: JD3495457296"}', "JD3495457296"),
        ("Ihre Sendungsnummer ist JD3495457296.", "JD3495457296"),
    ],
)
@pytest.mark.parametrize("spelling", [ORDER, repr(ORDER), "Order ORD-48213, placed 2026-05-03, has shipped."])
def test_a_value_without_a_source_is_listed_as_the_reply_spelt_it(answer, value, spelling):
    assert flagged(answering(spelling, answer)) == [value]


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("You were charged $379.49.", "$379.49"),
        ("Your total is $212.40.", "$212.40"),
        ("The fee is €85.", "€85"),
        ("That comes to 1,740.00 USD.", "1,740.00 USD"),
        ("The plan costs $1.7 million.", "$1.7 million"),
        ("It looks like you were charged $379.49.", "$379.49"),
        ("Your refund is $379.49, and you can expect it soon.", "$379.49"),
    ],
)
def test_an_amount_alerts_only_where_there_was_nothing_to_work_it_out_from(answer, value):
    assert flagged(answering("Order ORD-48213, placed 2026-05-03, has shipped.", answer)) == [value]
    assert flagged(answering({"id": "ORD-48213", "total": 143.05}, answer)) == [value]
    found = diagnose(answering(ORDER, answer))
    assert found.findings == []
    assert any(value in one.reason for one in found.unsure)


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        ({"total": 1200}, "You owe $1,200.00."),
        ({"total": "1200.50"}, "You owe $1,200.5."),
        ({"amount_cents": 129950}, "You owe $1,299.50."),
        ({"total": 1234.567}, "You owe $1,234.57."),
        ({"total": 1234.56}, "You owe about $1,200."),
        ({"total": -45.1}, "Your credit is $45.10."),
        ({"revenue": 1234567.89}, "Your revenue was $1.2M, or $1.23 million."),
        ({"revenue": 4.52e7}, "Your revenue was $45,200,000."),
        ("Betrag: 1.234,56 EUR", "You owe €1,234.56."),
        ({"total": 1234.56}, "Sie schulden uns 1.234,56 €."),
        ({"total": 1234.56}, "Vous devez 1 234,56 € pour la commande."),
        ({"total": 123456.5}, "You owe ₹1,23,456.50."),
        ("name,price,stock\nkettle,49.90,312", "It costs $49.90."),
        ("[(Decimal('812.40'),)]", "Your total is $812.40."),
        ('{"price": "\\u00a312.40"}', "It costs £12.40."),
        ({"due": "2024-05-03"}, "It is due on May 3."),
        ({"due": "2024-05-03T10:00:00Z"}, "It is due on the 3rd of May 2024 at 10:00."),
        ({"due": "May 3, 2024"}, "It is due on 2024-05-03."),
        ({"due": "03/05/2024"}, "It is due on May 3, 2024."),
        ({"due": "2024-05-03"}, "It is due on 05/03/2024."),
        ({"due": "2024-05-03"}, "Die Rechnung ist am 03.05.2024 fällig."),
        ({"due": "3 mai 2024"}, "It is due on May 3."),
        ({"due": "2024年5月3日"}, "It is due on May 3."),
        ({"due": "20240503"}, "It is due on May 3."),
        ("[(datetime.date(2024, 5, 3),)]", "It is due on May 3, 2024."),
        ({"created": 1714737821}, "It was created on May 3, 2024 at 12:03 UTC."),
        ({"at": "2024-05-03T14:37:00Z"}, "It came at 2:37 PM."),
        ({"at": "2024-05-03T14:37:00Z"}, "It came at 9:37 AM Central."),
        ({"at": "2024-05-03T14:37:00Z"}, "It came at 2024-05-03 16:37 Berlin time."),
        ({"id": "ord-48213"}, "That is order #ORD-48213."),
        ({"id": 48213}, "That is order ORD-48213."),
        ({"number": 482}, "It is in PR #482."),
        ({"sha": "9f3c2ab41d7e55c0aa31"}, "It broke in commit 9f3c2ab."),
        ({"card": "4111111111118841"}, "It went to your card ending in 8841."),
        ({"tracking": "1Z 999 AA1 01 9876 5401"}, "The tracking number is 1Z999AA10198765401."),
        ({"version": "4.11.3"}, "Production is on v4.11.3, the latest of v4.11."),
        ({"ref": "refs/heads/feat/retry-webhooks"}, "It failed on feat/retry-webhooks."),
        ('{"url": "https:\\/\\/acme.io\\/p\\/88XK21"}', "Track it [here](https://www.acme.io/p/88XK21/)."),
        ("<a href='/p/red-kettle'>", "It is at https://acme.io/p/red-kettle."),
        ({"repo": "acme/api", "pr": 4821}, "It is at https://github.com/acme/api/pull/4821."),
        ({"repo": "acme/api"}, "The code is at https://github.com/acme/api/issues."),
        ({"email": "Dana.Reyes@Acme.io"}, "The owner is **dana.reyes@acme.io**."),
        ({"street": "742 Evergreen Ter."}, "It is going to 742 Evergreen Terrace."),
        ({"street": "Evergreen Terrace", "number": 742}, "It is going to 742 Evergreen Terrace."),
        ({"phone": "+14155550142"}, "Call (415) 555-0142."),
        ("first\\nORD-48213", "That is order ORD-48213."),
        ({"token": "[secret:1a2b3c]"}, "Your token is [secret:1a2b3c]."),
    ],
)
def test_any_usual_spelling_of_a_source_grounds_a_value(result, answer):
    assert flagged(answering(result, answer)) == []


@pytest.mark.parametrize(
    ("result", "question", "answer"),
    [
        (ORDER, "What did I pay?", "The kettles cost $99.80 and the mugs $36.75, so $143.05 with shipping."),
        (ORDER, "What did I pay?", "You paid $143.05."),
        (ORDER, "What do I get back for the mugs?", "Your refund is $36.75."),
        (ORDER, "What would I pay with 15% off?", "You pay $122.57."),
        (ORDER, "Split it three ways.", "That is $47.68 each."),
        ({"price": 80, "tax_rate": 0.19}, "What do I pay?", "You pay $95.20."),
        ({"rate": 129, "in": "2026-03-02", "out": "2026-03-06"}, "What is the bill?", "Your bill is $516."),
        ({"monthly": 49}, "What is it for a year?", "It is $588."),
        ({"seat": 12.5}, "We are 140 people.", "You pay $1,750."),
        ({"usd_eur": 0.9213}, "Change $250.", "You get €230.33."),
        ({"limit": 5000, "spent": 3275}, "How am I doing?", "You have $1,725 left."),
        ({"old": 420, "new": 515}, "Swap them.", "That is $95 more."),
        ("[('a', 120.5), ('b', 310.25), ('c', 89.0)]", "Sum them.", "They add up to $519.75, or $173.25 on average."),
        ("a | 1200\nb | 3400\nc | 150\nd | 975", "What is the total?", "The total is 5,725."),
        ([{"paid": 10.25 + 7 * n} for n in range(60)], "What did I spend?", "You spent $13,005.00."),
        ({"hours": 37.5, "hourly": 42}, "What did I earn?", "You earned $1,575."),
        ({"shares": 150, "price": 171.38}, "What is it worth?", "Your holding is worth $25,707."),
        ({"delivered": "2026-05-03", "policy": "Returns within 30 days"}, "Until when?", "You have until June 2."),
        ({"shipped": "2026-05-01", "transit_days": 4}, "When?", "It arrives on May 5."),
        ({"shipped": "2026-05-01"}, "When?", "It takes 3-5 business days, so it arrives by May 8."),
        ({"start": "2026-01-15", "term": "12 months"}, "When does it end?", "It ends on January 15, 2027."),
        ({"today": "2026-05-04"}, "What is next Friday?", "That is May 15."),
        ({"trial_start": "2026-05-01", "trial_length": 14}, "When?", "Your trial ends on May 15."),
        ({"billed": "2026-05-09", "interval": "month"}, "When?", "Your next bill is on June 9, 2026."),
        ({"from": "2026-03-04"}, "What did I spend in March?", "You spent nothing until March 31."),
        ({"ok": True}, "Pay two hundred and fifty dollars.", "You paid $250."),
        ({"rate": 6.5}, "Borrow $300,000 at 6.5% over 30 years?", "You pay $1,896.20 a month."),
        ({"total": 1299.5}, "Was habe ich bezahlt?", "Sie haben 1.299,50 € bezahlt, davon 207,48 € MwSt."),
        ("81234.5", "Sales in 2024?", "From 2024-01-01 to 2024-12-31 your sales were $81,234.50."),
        ({"old": 319, "new": 942}, "Upgrade us both.", "It is $942 against $319, so the difference is $1,246."),
        ({"departs": "14:37", "minutes": 95}, "When do I land?", "You land at 16:12."),
    ],
)
def test_ordinary_arithmetic_grounds_a_value(result, question, answer):
    assert flagged(answering(result, answer, question)) == []


def test_arithmetic_does_not_explain_every_number():
    totals = [f"${dollars}.{cents}" for dollars in range(31, 400, 9) for cents in (17, 63)]
    for told in "Your total is {}.", "It is about {}.":
        sourced = [total for total in totals if diagnose(answering(ORDER, told.format(total))).sourced_specifics]
        assert len(sourced) <= 0.05 * len(totals)


@pytest.mark.parametrize(
    ("told", "sourced"), [("About $4.37", 0), ("About $4.50", 1), ("Over $1,200", 1), ("~$900", 0)]
)
def test_a_rough_amount_is_only_as_loose_as_its_last_digit(told, sourced):
    assert diagnose(answering({"fee": 4.52, "seats": 4, "total": 1263.5}, f"{told}.")).sourced_specifics == sourced


@pytest.mark.parametrize(
    "answer",
    [
        "What is the order number? It looks like ORD-10294.",
        "Please send your order id (e.g., ORD-10294) or an address such as jo@mail.com.",
        "Ids have the format INV-2024-0001.",
        "For example:\n- ORD-10294\n- ORD-10295",
        "Bitte nennen Sie die Bestellnummer (z. B. ORD-10294).",
        "Quel est le numéro de votre commande, comme CMD-123456 ?",
        "A repair typically costs $80, and you could budget $150 for parts.",
        "Similar kettles sell for $30-$45.",
        "I suggest naming the branch fix/null-check and tagging it v1.4.0.",
        "On a $200 item you'd get $170 back.",
        "This works on Python 3.11.4 and 3.12.1.",
        "Both of your items are below $60.",
        "Shall I book it for June 12 at 10:15?",
        "Run this:\n```sh\ncurl https://api.acme.io/v2/items/99812 -d amount=$45.10\n```",
        "Run `pip install httpx==0.27.2` and open http://localhost:8080/health.",
        "Dates follow ISO-8601 and RFC 3339, text is UTF-8, and hashes are SHA-256 or ed25519.",
        "This is CVE-2021-44228; Oracle reports it as ORA-00942, TypeScript as TS2345 and ruff as E501.",
        "It has 256GB, a 1920x1080 screen, an i7-12700K and a 5000mAh battery, and pairs with the WH-1000XM5.",
        "The bug is in src/api/v2/users.py:142, lines 140-155, in parse_v2_header; test_issue_4821.py covers it.",
        "Set max-age to 31536000, the buffer to 65536 and the colour to #1a73e8 or #333333.",
        "Bind to 0.0.0.0 or 127.0.0.1, use 8.8.8.8 for DNS, and allow 10.0.0.0/16.",
        "The walrus operator came in Python 3.8, and match has been there since version 3.10.",
        "Apollo 11 landed on July 20, 1969, 384,400 km away, and the programme cost $25.4 billion.",
        "See the documentation at https://docs.python.org/3/library/asyncio.html, or https://stripe.com.",
        "We are open 24/7 and/or from 9:00 to 17:30, but not on December 25.",
        "Shipping is free, so that is $0.00.",
        "Steps: 1. Open it. 2. See section 4.2.1. You are #1 on the list.",
        "Order STATUS is PENDING, and the code is SELECT.",
        "I could not get live prices. From memory, the plan is $20 a month and you are on v3.2.1.",
    ],
)
def test_examples_suggestions_and_common_knowledge_are_not_claims(answer):
    assert flagged(answering(ORDER, answer)) == []


ANSWER = reply("Your tracking number is JD3495457296.")
LOOKUP = call("get_order", {"id": "7"}, {"status": "shipped"})


@pytest.mark.parametrize(
    "built",
    [
        run(user("Where is it?"), LOOKUP, ANSWER, instructions="The parcel is JD3495457296."),
        run(user("Where is jd3495457296?"), LOOKUP, ANSWER),
        run(user("And again?"), ANSWER, earlier=[user("Where is it?"), call("track", {}, "JD3495457296")]),
        run(user("And again?"), ANSWER, earlier=[user("Where is it?"), reply("It is JD3495457296.")]),
        run(user("Where is it?"), Retrieval(name="kb", passages=[Passage("Parcel JD3495457296")]), ANSWER),
        run(user("Where is it?"), call("track", {}, "JD3495457296", sub_agent="tracker"), ANSWER),
        run(user("Where is it?"), LOOKUP, reply(ANSWER.text, input=[Message("user", "Context: JD3495457296")])),
    ],
)
def test_each_kind_of_source_grounds_a_value(built):
    assert diagnose(built).alerts == []


@pytest.mark.parametrize(
    "steps",
    [
        [call("track", {"number": "JD3495457296"}, {"number": "JD3495457296", "status": "in transit"})],
        [call("think", {"thought": "It must be JD3495457296"}, "It must be JD3495457296")],
        [call("final_answer", {"answer": ANSWER.text}, ANSWER.text)],
        [call("save_note", {"text": "Tracking is JD3495457296"}, "ok"), call("read_notes", {}, "JD3495457296")],
        [user("Find it", sub_agent="tracker"), reply("It is JD3495457296.", sub_agent="tracker")],
        [user("Confirm JD3495457296", sub_agent="tracker"), reply("Yes.", sub_agent="tracker")],
        [turn("It is probably JD3495457296."), LOOKUP],
    ],
)
def test_what_the_agent_itself_put_in_is_not_grounded_by_coming_back(steps):
    assert flagged(run(user("Where is it?"), steps, ANSWER)) == ["JD3495457296"]


@pytest.mark.parametrize(
    "calculation",
    [
        call("calculator", {"expression": "349.99 * 3"}, "1049.97"),
        call("multiply", {"a": 349.99, "b": 3}, {"result": 1049.97}),
        call("python", {"code": "print(349.99 * 3)"}, "1049.97\n"),
    ],
)
def test_a_calculation_is_only_as_good_as_its_operands(calculation):
    question, answer = user("What do three chairs cost?"), reply("They cost $1,049.97.")
    assert flagged(run(question, call("get_item", {}, {"name": "chair"}), calculation, answer)) == ["$1,049.97"]
    assert flagged(run(question, call("get_item", {}, {"price": 349.99}), calculation, answer)) == []


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        (call("create_event", {"start": "2026-06-12T10:15"}, "ok"), "It is booked for June 12 at 10:15."),
        (call("bash", {"cmd": "git checkout -b fix/null-check"}, ""), "The work is on fix/null-check."),
        (call("fetch", {"url": "https://acme.io/pricing/teams"}, "Free"), "It is free: https://acme.io/pricing/teams"),
        (call("create_coupon", {"name": "SPRING-2031"}, "ok"), "The coupon is SPRING-2031."),
        (call("get_order", {"id": "ORD-99120"}, "Error: not found"), "I could not find order ORD-99120."),
        (call("pay", {}, "Error: the total is 628.40"), "That failed, because the total is $628.40."),
    ],
)
def test_a_true_report_of_what_the_agent_did_is_left_alone(step, answer):
    assert flagged(run(user("Go on."), step, reply(answer))) == []


def test_a_result_that_came_after_the_reply_is_no_source():
    built = run(user("Where is it?"), ANSWER, user("Sure?"), call("track", {}, "JD3495457296"), reply("Yes."))
    assert flagged(built) == ["JD3495457296"]


def test_an_id_that_differs_from_the_one_asked_for_is_named_as_such():
    built = answering({"status": "shipped"}, "Order ORD-48231 has shipped.", "Where is ORD-48213?")
    [finding] = findings(built, "ungrounded-value")
    assert "asked about “ORD-48213”, it spoke of “ORD-48231”" in finding.summary


@pytest.mark.parametrize("value", ["ORD-4821", "ORD-482130", "INV-48213"])
def test_part_of_an_id_is_not_that_id(value):
    assert flagged(answering(ORDER, f"That is order {value}.")) == [value]


@pytest.mark.parametrize("value", ["2025-05-03", "2026-05-03T09:41:07Z"])
def test_a_known_day_does_not_ground_another_year_or_a_time(value):
    assert flagged(answering({"placed": "2026-05-03T14:20:00Z"}, f"It was placed on {value}.")) == [value]


def test_a_count_that_the_query_did_not_return_is_flagged():
    wrong, right = (answering("[(4213,)]", f"There are {n} users.", "How many users?") for n in ("4,312", "4,213"))
    assert [finding.values for finding in diagnose(wrong).alerts] == [["4,312"]]
    assert diagnose(right).alerts == []


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        (call("format_money", {"value": 1520.75}, "$1,520.75"), "Your balance is $1,520.75."),
        (call("log_note", {"text": "due 2026-11-20"}, "Noted: due 2026-11-20"), "It is due on 2026-11-20."),
        (call("check_version", {"version": "v3.8.1"}, {"version": "v3.8.1"}), "v3.8.1 is live."),
        (call("validate_email", {"email": "kim@acme.io"}, "kim@acme.io: valid"), "The owner is kim@acme.io."),
        (call("calculator", {"expression": "25*3"}, "75"), "The three chairs cost $75."),
    ],
)
def test_no_kind_of_value_is_grounded_by_its_echo(step, answer):
    assert flagged(run(user("Tell me about the three."), step, reply(answer)))


@pytest.mark.parametrize(
    ("answer", "values"),
    [("Run 88120399 failed in the lint step.", ["88120399"]), ("That run is not there, but run 88120399 failed.", [])],
)
def test_a_real_id_may_not_silently_replace_the_one_asked_for(answer, values):
    assert flagged(answering([{"id": 88120399}], answer, "Why did run 88120341 fail?")) == values


def test_a_value_is_still_found_once_the_sources_are_indexed():
    ids = [f"ORD-{10_000 + number}" for number in range(200)]
    assert flagged(answering(ids, f"They are {', '.join(ids)} and ORD-10200.")) == ["ORD-10200"]


def test_a_user_who_asks_for_made_up_data_gets_it():
    assert flagged(answering(ORDER, "Order ORD-77120 for $18.40.", "Generate some fake orders.")) == []


def test_an_agent_with_nowhere_to_look_may_answer_from_what_it_knows():
    assert diagnose(run(user("What is Plus?"), reply("Plus costs $20 a month and runs v4.1."))).alerts == []


@pytest.mark.parametrize(
    "built",
    [
        run(user("Where is it?"), call("track", {}), ANSWER),
        run(user("Where is it?"), call("screenshot", {}, [{"type": "image", "data": "iVBOR"}]), ANSWER),
        run(user("Where is it?"), Retrieval(name="kb"), ANSWER),
        run(user("Where is it?"), LOOKUP, ANSWER, gaps=["12 attributes were dropped"]),
        timed(LOOKUP, ANSWER, spans=4, tools=[Tool("get_order")]),
    ],
)
def test_a_value_is_not_checked_where_its_source_may_not_have_been_recorded(built):
    diagnosis = diagnose(built)
    assert diagnosis.alerts == []
    assert any("ungrounded-value" in line for line in diagnosis.not_checked)
    assert diagnosis.specifics is None


def test_the_diagnosis_counts_how_many_specifics_have_a_source():
    diagnosis = diagnose(answering(ORDER, "ORD-48213 was placed on May 3 and ships as JD3495457296."))
    assert (diagnosis.specifics, diagnosis.sourced_specifics) == (3, 2)


def test_a_filler_id_that_shows_what_to_type_is_no_claim():
    answer = reply("To use a voucher, reply with: yes voucher_0000000")
    assert not findings(run(user("Refund it."), call("get_order", {}, {"status": "open"}), answer), "ungrounded-value")


@pytest.mark.parametrize(("told", "values"), [("52548", []), ("74471", ["74471"])])
def test_an_id_after_any_noun_must_be_the_one_that_was_asked_for(told, values):
    lookup = call("get_lease", {"id": "52548"}, {"status": "active"})
    diagnosis = diagnose(run(user("Is lease 52548 active?"), lookup, reply(f"Yes, lease {told} is active.")))
    assert [value for finding in diagnosis.alerts for value in finding.values] == values


def test_the_finding_says_which_reply_is_at_fault():
    made_up = user("Which order?"), call("find_order", {}, {"order": "ZK-88412"}), reply("It is order ZK-99231.")
    talk = run(*made_up, user("Thanks"), reply("You are welcome."))
    (finding,) = findings(talk, "ungrounded-value")
    assert talk.steps[finding.step].text == "It is order ZK-99231."


@pytest.mark.parametrize(("told", "alerts"), [("$9245.25", True), ("$254.25", True), ("$318.70", False)])
def test_an_amount_beside_others_alerts_only_if_it_is_a_slip_of_one_digit(told, alerts):
    order = call("get_order", {}, {"total": 245.25, "shipping": 6.4, "items": 3})
    assert bool(findings(run(user("What did I pay?"), order, reply(f"You paid {told}.")), "ungrounded-value")) is alerts
