import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.privacy import mask, numbering_mask

PERSONAL = {
    "email": ["jane.doe+news@mail.example.co.uk", "jane%40example.com", "zoë@exämple.de"],
    "phone": [
        *("+1 (415) 555-2671", "+14155552671", "(415) 555-2671", "415-555-2671", "415.555.2671", "1-800-555-0199"),
        *("+44 20 7946 0958", "020 7946 0958", "06 12 34 56 78", "+49 (0)30 1234567", "030/12345678"),
        *("06.12.34.56.78", "(11) 96123-4567", "090-1234-5678", "131 2345 6789", "612 34 56 78", "8 (912) 345-67-89"),
        *("+683 4002", "+1415555267", "(555) 123-4567"),
    ],
    "card": ["4111 1111 1111 1111", "4111111111111111", "5555-5555-5555-4444", "3782 822463 10005"],
    "iban": ["DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432"],
    "id": [
        "078-05-1120",
        "AB 12 34 56 C",
        "046 454 286",
        "123.456.789-09",
        "12345678Z",
        "X2482300W",
        "11010519491231002X",
    ],
}
HARMLESS = [
    "build 4155552671 and 20260102150405, at 1767225600123",
    "4111 1111 1111 1112 and 4111111111111112 fail the check",
    "order 112-1234567-1234567, ORD-415-555-2671, order #415-555-2671, order_id=4111111111111111",
    "tracking 9400 4111 1111 1111 1111 00 or 1Z999AA10123456784",
    "2026-01-02 15:04:05.123456+01:00, 01/02/2026 10:30, 02.01.2026 15:04, 01 02 2026 10",
    "$1,234,567.89, +1234567.891, 1 234 567 890, 0.4111111111111111, +120 ms",
    "v10.200.3000, pkg@1.2.3, icon@2x.png, git@example.com:org/repo",
    "192.168.100.200:8080, 2001:db8::1, 550e8400-e29b-41d4-a716-446655440000",
    "41111111-1111-1111-1111-111111111111",
    "EUR 612 345 678, 912.345.678, 6 123 456,78, lot 2026-481516, zip 94105-1234, on 2026-01-02 15 and 09-12-2026",
    "ISBN 978-0-306-40615-7, part 4471-2290, rows 11 12 13 14 15, case 12-3456-789",
    "postgres://app:[secret:123456]@db.example.com/shop",
]


@pytest.mark.parametrize(("kind", "value"), [(kind, value) for kind, values in PERSONAL.items() for value in values])
def test_personal_data_is_masked(kind, value):
    assert re.fullmatch(rf"no match for \[{kind}:[0-9a-f]{{4}}\]\. Retry", mask(f"no match for {value}. Retry"))


@pytest.mark.parametrize(
    "text",
    [
        '{"phone_number": "4155552671"}',
        "SSN: 078051120",
        "passport no. X1234567",
        "Mi teléfono es 612345678",
        "Telefonnummer: 03012345678",
        "手机号是13123456789吗",
        "卡4111111111111111被拒",
    ],
)
def test_a_run_of_digits_is_masked_when_its_label_says_what_it_is(text):
    assert not re.search(r"\d{5}", mask(text))


@pytest.mark.parametrize("text", HARMLESS)
def test_other_numbers_stay(text):
    assert mask(text) == text


def test_different_values_can_be_told_apart_and_spellings_of_one_cannot():
    assert mask("jane@example.com") == mask("Jane@Example.com") != mask("jana@example.com")
    assert mask("+1 415 555 2671") == mask("(415) 555-2671") != mask("(415) 555-2672")


@given(st.lists(st.sampled_from([*sum(PERSONAL.values(), []), *HARMLESS, "\ud800", "\0", "٤١٥"])).map("; ".join))  # noqa: RUF017
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)


def test_a_numbering_mask_gives_the_same_tags_in_any_process():
    masked = numbering_mask()
    assert [masked(f"{name}@example.org") for name in ("ada", "bo", "ADA")] == [
        "[email:x1]",
        "[email:x2]",
        "[email:x1]",
    ]
