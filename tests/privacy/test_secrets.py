import base64
import json
import random
import re
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzers.traces import Event, Span
from bot.privacy import scrub, strip_secrets
from bot.privacy.rewriting import WINDOW
from bot.privacy.values import PLACEHOLDER, placeholder

SALT = b"0123456789abcdef"
RANDOM = "q7Zk2LmX9vTb4RwY8nHc3JdF6sGa1PeU5oKi"
JWT = f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.{RANDOM}"

# Keys are put together here so that no scanner takes this file for a leak.
SHAPED = [
    *(prefix + RANDOM for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk-lf-", "sk_live_", "ghp_", "github_pat_")),
    *(prefix + RANDOM for prefix in ("glpat-", "xoxb-12-", "xapp-1-", "AIza", "ya29.", "hf_", "npm_", "lsv2_pt_")),
    "AKIA" + RANDOM[:16].upper(),
    f"SG.{RANDOM[:22]}.{RANDOM}",
    JWT,
]
PLACES = [
    ('{"password": "§"}', "swordfish"),
    ('{"password": "§"}', "correct horse battery staple"),
    ('{\n  "clientSecret":\n    "§"\n}', "abc"),
    ('{"x-api-key":"§","n":1}', "opensesame"),
    ('{"token": "§"}', "9f8e7d6c"),
    ('{"api_keys": ["§", "§"]}', RANDOM),
    ('{"name": "DB_PASSWORD", "value": "§"}', "swordfish"),
    ('{"Authorization": "Basic §"}', "dXNlcjpwYXNz"),
    ('{"authorization": ["§"]}', RANDOM),
    ('{"Cookie": "sid=§; other=§"}', "abc123"),
    ('{"cookies": {"sid": "§"}}', "abc123xyz"),
    ('{"cookies": [{"name": "sid2024", "value": "§", "domain": "a1.example.com"}]}', "abc123xyz"),
    ('["login", "--password", "§"]', "swordfish"),
    ('the reply was {"password": "§", "user": "bob"} and no more', "pa ss"),
    ('cut off: {"user": "bob", "password": "§', "hunter2"),
    ("{'password': '§', 'user': 'bob'}", 'pa"ss'),
    ("Settings(api_key='§', retries=3)", "opensesame"),
    ("os.environ['SERVICE_TOKEN'] = '§'", RANDOM),
    ('password: str = "§"', "swordfish"),
    ("HOME=/root\nDB_PASSWORD=§\nPORT=1", "swordfish"),
    ("DB_PASS=§\n", "p@ss&w0rd;x"),
    ("DB_PASSWORD=§\n", "x9(k[2{z"),
    ("export AWS_SECRET_ACCESS_KEY=§", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
    ("MAILER_KEY=§", RANDOM),
    ("db:\n  password: §\n  port: 1", "swordfish"),
    ("- name: DB_PASSWORD\n  value: §\n", "hunter2"),
    ("[db]\npassword = §\n", "hunter2"),
    ("Server=db;Password=§;Encrypt=true", "swordfish"),
    ("<password>§</password>", "swordfish"),
    ("**Password:** §", "hunter2"),
    ("deploy --token § --force", "9f8e7d6c"),
    ("login --db-password=§", "swordfish"),
    ("login --password § -v", "swordfish"),
    ("curl -s -u bob:§ https://example.com", "swordfish"),
    ("curl -H 'Authorization: Bearer §' https://example.com", "opensesame"),
    ("401 for url: https://api.example.com/weather?q=Oslo&appid=§", RANDOM),
    ("Incorrect API key provided: §. Check it", RANDOM),
    ("API key not valid: §", RANDOM),
    ("401 Unauthorized: §", RANDOM),
    ("invalid credentials (§)", RANDOM),
    ("Authentication failed for key §", RANDOM),
    ("The key '§' has been revoked", RANDOM),
    ("mysql -u root -p§ shop", "swordfish"),
    ("CREATE USER bob WITH PASSWORD '§';", "swordfish"),
    ("Set-Cookie: sid=§; Path=/; HttpOnly", "abc123"),
    ("sent Bearer §.", RANDOM),
    ("postgres://app:§@db:5432/shop", "swordfish"),
    ("redis://:§@cache", "p@ss"),
    ("amqp://app:§@queue", "12345"),
    ("amqp://app:§@queue", "pw"),
    ("https://§@git.example.com/repo", RANDOM),
    ("https://example.com/a?api_key=§&page=2", "opensesame"),
    ("https://example.com/a?x=1&sig=§&page=2", RANDOM),
    ("https://hooks.slack.com/services/§", f"T01/B02/{RANDOM}"),
    ("my password is §.", "swordfish"),
    ("My password is § and I cannot log in", "Hunter2!"),
    ("the password for bob is §, thanks", "hunter2"),
    ("change my password to § please", "hunter2"),
    ("my API key is §", RANDOM),
    ("log in with password § please", "hunter2"),
    ("invalid token '§'", RANDOM),
    ("[('X-Auth-Token', '§'), ('Accept', 'text/html')]", RANDOM),
    ("sent Basic § to it", "dXNlcjpwYXNzd29yZA=="),
    ("secret_key: §\nsecret_key_base: §", "0a1b2c3d"),
    ('{"secret_token": "§", "db_pass": "§"}', "$ecret"),
    ("it said §", "sk-" + "abcdefghij" * 3),
    ("my PIN is §", "4821"),
    ("Incorrect API key: §", RANDOM),
    ("db:\n  password:\n    §\n  port: 1", "swordfish"),
    ("db:\n  password: >-\n    §\n  port: 1", "correct horse"),
    ("signing_key: |\n  §\n  §\nport: 8080x1", RANDOM[:20]),
    ("api_keys:\n  - §\n  - '§'\nhosts:\n  - web001", "k3y48151623"),
    ("read 'db:\\n  password:\\n    §\\n  port: 1'", "swordfish"),
    ("Your new password is:\n\n§\n\nKeep it safe.", "hunter2"),
    ('db:\n  password:\n    "§"\n', "open sesame"),
    ("use § for that", RANDOM + RANDOM[:28]),
    ("login(password=§)", "swordfish"),
    ("login(user=bob, password=§, remember=True)", "mypassword"),
    ("Mi contraseña es §, gracias", "hunter2"),
    ("Mot de passe : §", "espadon"),
    ("Mein Passwort lautet §.", "Hunter2!"),
    ('{"senha": "§"}', "peixe-espada"),
    ("Пароль: §", "swordfish"),
    ("мой пароль § спасибо", "hunter2"),
    ("我的密码是§，请登录", "hunter2"),
    ("密码：§", "481516"),
    ("密码: §。谢谢", "hunter2"),
    ("パスワードは§です", "hunter2"),
    ("비밀번호는 §입니다", "hunter2"),
    ("API密钥：§", "0a1b2c3d4e"),
    ("ma clé API est §", "0a1b2c3d4e"),
    ("use § for that", RANDOM),
    ("here:\n`§`.", RANDOM),
    ("请用§登录", RANDOM),
    ('{"role": "user", "content": "§"}', RANDOM),
    *(("it said\n§, twice", key) for key in SHAPED),
]
HARMLESS = [
    '{"max_tokens": 4096, "total_tokens": 123456, "time_to_first_token": 1234, "token": 123456}',
    '{"next_page_token": "CiAKGjBpNDd2Nmp2", "NextToken": "a1b2c3d4e5", "idempotency_key": "a1b2c3d4e5f6a7b8"}',
    '{"properties": {"password": {"type": "string"}}, "required": ["password", "user"]}',
    '{"password": "string", "api_key": "The key of the account", "secret": true, "token": null}',
    '{"errors": {"password": ["must be at least 8 characters"], "api_key": "invalid"}}',
    '{"api_key": "YOUR_API_KEY", "password": "<password>", "secret": "${SECRET}", "passwd": "********"}',
    '{"token": "USDC", "key": "PROJ-1234", "session_id": "a1b2c3d4e5f6", "cookie": "chocolate chip"}',
    '{"authorization": "approved", "prior_authorization": "PA-2026-000123456789"}',
    '{"prompt": "Enter your password: ", "next": "hunter2"}',
    "log: {'prompt': 'Enter your password: ', 'next': 'hunter2'}",
    '{"boarding_pass": "BP-12345", "required": ["token", "address_line_1", "city"]}',
    "Basic information: the token expired 2026-01-02, password policy v2",
    "token = get_token()",
    "password = os.environ['DB_PASSWORD']",
    "connect(user=user, password=password, api_key=settings.key, secret=value)",
    "self.password = password\nself.token = token2",
    "def login(password: str, token: Optional[str] = None):",
    "if name is None or password is None:\n    return",
    "if password == other:\n    pass\nelse:\n    token = tokens[0]",
    "invalid token: expired",
    "Invalid password: authentication failed for user bob",
    "401 Unauthorized: the API key is missing",
    "The password is incorrect. Your password is case-sensitive. The password is too short.",
    "The password is 8 characters long",
    "Missing Authorization: Bearer header",
    "SyntaxError: Unexpected token: u2028x",
    "use the --password flag, or --token TOKEN",
    "Authorization: Bearer $TOKEN",
    "PWD=/home/app\nPRIVATE_KEY=/etc/ssl/app.pem",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 550e8400-e29b-41d4-a716-446655440000",
    "task-management-system-2024-rollout and sk-learn-compatible-estimator",
    "https://example.com:8443/users/bob@example.com ssh://git@example.com/repo",
    "password:\n  type: string\n  minLength: 8\nsecret:\n  secretName: web1tls\nsecrets:\n  - db_password",
    "if not password:\n    return\nif token:\n    use(token1)\nPassword:\nSorry, try again.",
    "login(password=pw, secret=dbSecret, api_key=my_key, passwd=None)",
    "La contraseña es incorrecta. Passwort: falsch. Das Passwort ist zu kurz. Пароль: должен быть длиннее",
    '{"密码": "不能为空", "contraseña": "debe tener 8 caracteres"} 密码是错误的 密码:至少8位',
    f'{{"file_id": "{RANDOM}", "said": "open {RANDOM} now"}}',
    f"next_page_token={RANDOM} and call_{RANDOM[::-1]} at https://example.com/d/{RANDOM[1:]}/edit",
    "getUserAccountDetailsByCustomerId2 and VGhlIHF1aWNrIGJyb3duIGZveCBqdW1wcyBv",
    "pay 0x52908400098527886E0F7030069857D2E4169eE7 or 3J98t1WpEZ73CNmQviecrnyiWrnqRhWNLy",
    f"-----BEGIN CERTIFICATE-----\n{RANDOM}{RANDOM[:28]}\n{RANDOM[:28]}{RANDOM}\n{RANDOM}\n-----END CERTIFICATE-----",
    "tests/test_auth.py::test_password::case1 PASSED",
]


def hidden(secret):
    return placeholder(secret, SALT)


def strip_one(**fields):
    return strip_secrets([Span("t", "s", **fields)], SALT)[0]


def wrapped(text, depth):
    for _ in range(depth):
        text = json.dumps({"content": text})
    return text


@pytest.mark.parametrize(("place", "secret"), PLACES)
def test_a_secret_and_nothing_else_is_replaced_at_any_depth_of_json(place, secret):
    for depth in range(4):
        span = strip_one(attributes={"input": wrapped(place.replace("§", secret), depth)})
        assert span.attributes == {"input": wrapped(place.replace("§", hidden(secret)), depth)}


@pytest.mark.parametrize("text", HARMLESS)
def test_what_only_resembles_a_secret_stays(text):
    for depth in range(3):
        assert scrub(wrapped(text, depth)) == wrapped(text, depth)


def test_every_part_of_a_span_is_stripped_and_the_original_is_left_alone():
    def span(key, password):
        return Span(
            "t",
            "s",
            name=f"GET /?api_key={key}",
            start=1.5,
            error=f"refused {key}",
            attributes={"a": [{"b": {"db.password": password}}], key: 1, "llm.token_count.total": 7},
            events=[Event(key, 2.0, {"exception.message": key})],
            resource={"process.command_args": ["app", "--password", password]},
        )

    original = span(SHAPED[0], "swordfish")
    assert strip_secrets([original], SALT) == [span(hidden(SHAPED[0]), hidden("swordfish"))]
    assert original == span(SHAPED[0], "swordfish")


def test_a_number_becomes_a_string_so_that_json_stays_valid():
    assert json.loads(scrub('{"password": 481516, "n": 2}', SALT)) == {"password": hidden("481516"), "n": 2}


@pytest.mark.parametrize("ending", ["\n-----END RSA PRIVATE KEY-----", ""])
def test_a_private_key_goes_whole_even_when_cut_off(ending):
    key = f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n{RANDOM}+/=={ending}"
    tag = scrub(key)
    assert PLACEHOLDER.fullmatch(tag)
    assert scrub(f"private_key: {key}") == f"private_key: {tag}"
    assert scrub(f"private_key: |\n  {key}") == f"private_key: |\n  {tag}"
    assert scrub(f"read {key!r} ok") == f"read '{tag}' ok"


def test_a_secret_has_one_placeholder_however_it_is_spelt():
    secret = 'pä"ss\\w/rd1'
    spellings = [
        json.dumps({"password": secret}),
        wrapped(json.dumps({"password": secret}, ensure_ascii=False), 2),
        "cut off " + wrapped(json.dumps({"password": secret}), 1)[:-2],
        repr({"password": secret}),
        "postgres://app:p%C3%A4%22ss%5Cw%2Frd1@db",
        json.dumps(json.dumps({"password": secret}).replace('\\"', "\\u0022")).replace('\\"', "\\u0022"),
    ]
    assert [PLACEHOLDER.findall(scrub(text, SALT)) for text in spellings] == [[hidden(secret)]] * len(spellings)


def test_placeholders_differ_between_secrets_and_between_installations():
    assert len({scrub("password=hunter2", SALT), scrub("password=hunter3", SALT), scrub("password=hunter2", b"x")}) == 3


def test_a_secret_goes_where_it_recurs_with_no_name_even_in_an_earlier_span():
    secret = 'Tr0ub"ädor&3'
    spans = [Span("t", str(n), attributes={"said": wrapped(f"use {secret}.", n % 3)}) for n in range(70)]
    spans.append(Span("t", "login", attributes={"password": secret}))
    said = [span.attributes["said"] for span in strip_secrets(spans, SALT)[:-1]]
    assert said == [wrapped(f"use {hidden(secret)}.", n % 3) for n in range(70)]


def test_a_common_word_or_part_of_a_longer_id_is_not_taken_for_a_recurrence():
    span = strip_one(attributes={"password": "admin", "secret": "abc123", "role": "admin", "order": "abc1234"})
    assert list(span.attributes.values()) == [hidden("admin"), hidden("abc123"), "admin", "abc1234"]


def test_a_random_word_goes_unless_the_run_calls_it_an_id():
    assert strip_one(attributes={"a": "b", "input.value": RANDOM}).attributes["input.value"] == hidden(RANDOM)
    named = {"input.value": RANDOM, "session.id": RANDOM}
    assert strip_one(attributes=named).attributes == named


def test_ids_stay_even_when_a_secret_equals_them():
    span = Span("abc123def", "abc123def", "abc123def", attributes={"token": "abc123def"})
    assert strip_secrets([span], SALT) == [Span(*["abc123def"] * 3, attributes={"token": hidden("abc123def")})]


def test_any_number_of_secrets_go_where_they_recur():
    keys = [f"{RANDOM}{n}" for n in range(8000)]
    span = strip_one(attributes={"named": "\n".join(f"password={key}" for key in keys), "bare": " ".join(keys)})
    assert span.attributes["bare"] == " ".join(map(hidden, keys))


@pytest.mark.parametrize("secret", ["пароль-мой", "!@#$%^&*()", "äpfel123", "a-b-c-d-1", "pass word 99", RANDOM * 50])
@pytest.mark.parametrize("place", ["§", "one\n§\ttwo", "是§。", "?q=%20§"])
def test_a_secret_of_any_spelling_goes_where_it_recurs(secret, place):
    for depth in range(3):
        span = strip_one(attributes={"password": secret, "said": wrapped(place.replace("§", secret), depth)})
        assert span.attributes["said"] == wrapped(place.replace("§", hidden(secret)), depth)


def test_one_traces_secret_stays_in_another_traces_text():
    said = {"said": "build Tr0ub4dor"}
    spans = [Span("a-1", "1", attributes={"password": "Tr0ub4dor"}), Span("b", "2", attributes=said)]
    _, other, same = strip_secrets([*spans, Span("A1", "3", attributes=said)], SALT)
    assert (other.attributes, same.attributes) == (said, {"said": f"build {hidden('Tr0ub4dor')}"})


@pytest.mark.parametrize("shift", range(0, 70, 7))
def test_a_secret_across_the_edge_of_a_window_goes(shift):
    filler = "." * (WINDOW - shift)
    span = strip_one(attributes={"named": f"{filler} token={RANDOM}", "bare": f"{filler} {RANDOM}"})
    assert list(span.attributes.values()) == [f"{filler} token={hidden(RANDOM)}", f"{filler} {hidden(RANDOM)}"]


@pytest.mark.parametrize("write", [json.dumps, repr, partial(json.dumps, indent=1), lambda value: value])
def test_each_copy_of_a_history_loses_its_secrets_and_keeps_its_image(write):
    image = base64.b64encode(random.Random(0).randbytes(600_000)).decode()

    def spans(show):
        history = [{"role": "user", "content": f"data:image/png;base64,{image}"}]
        for n in range(6):
            result = f"{'and so on ' * 150} token={show(f'{RANDOM}{n}')} then {show(f'{RANDOM}5')}"
            history.append({"role": "tool", "content": result, "password": show(f"hunter{n}")})
        return [Span("t", str(n), attributes={"input": write(history[:n])}) for n in range(1, 8)]

    assert strip_secrets(spans(str), SALT) == spans(hidden)


@pytest.mark.parametrize("encode", [base64.urlsafe_b64encode, base64.encodebytes])
def test_an_image_in_another_kind_of_base64_stays(encode):
    image = encode(random.Random(0).randbytes(2_000_000)).decode()
    assert not PLACEHOLDER.findall(scrub(image))


def test_a_hint_inside_a_named_value_does_not_save_the_rest_of_it():
    cookie = "a_cookie_with_quite_a_long_name_for_its_token=§; n=§"
    assert scrub(json.dumps({"Cookie": cookie.replace("§", "ab1")}), SALT).count(hidden("ab1")) == 2


PIECES = ["password", "token", "Cookie", "Authorization", "--secret", "value", "Bearer ", " is ", "://", "@", "hunter2"]
PIECES += [*"\"'\\:=,;&{}[]() \n\0é", '": "', "': '", "\\n", "481516", "word", SHAPED[0], JWT, "\ud800"]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
documents = st.recursive(
    texts | st.integers() | st.floats(allow_nan=False) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3) | inner.map(json.dumps),
    max_leaves=8,
)


@settings(max_examples=300)
@given(texts)
def test_stripping_twice_changes_nothing(text):
    once = scrub(text, SALT)
    assert scrub(once, SALT) == once


@settings(max_examples=150)
@given(documents)
def test_json_stays_valid_and_keeps_its_structure(document):
    def skeleton(text):
        json.loads(text)
        return re.sub(r'"(?:[^"\\]|\\.)*"|\d+', "", text)

    text = json.dumps([document])
    assert skeleton(scrub(text)) == skeleton(text)
