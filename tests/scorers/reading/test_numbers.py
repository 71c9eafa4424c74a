from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.domain.text import fold
from calibrant.scorers.reading.numbers import find_numbers, plain_digits, without_numbering


def read(text):
    return [plain_digits(number.value) for number in find_numbers(fold(text))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,234.50 or 1.234,5 or 1 234 or 1'234", "1234.5 1234.5 1234 1234"),
        ("12,34,567 and 1.234.567", "1234567 1234567"),
        ("3,5 and .5 and 1.234", "3.5 0.5 1.234"),
        ("1,2,3", "1 2 3"),
        ("-5, −6, -$7, $-8, minus nine", "-5 -6 -7 -8 -9"),
        ("5-10, 10 - 4, 9 minus 2, COVID-19", "5 10 10 4 9 2 19"),
        ("1.5 million, $2bn, $5m, 5m, 10k", "1500000 2000000000 5000000 5 10000"),
        ("1e3 and 2.5E-2", "1000 0.025"),
        ("3/4, 2½, 24/7", "0.75 2.5 24 7"),
        ("H2O and version 1.2.3", ""),
        ("twenty-one, two hundred and five, five and six", "21 205 5 6"),
        ("two million three hundred thousand and four", "2300004"),
        ("nineteen eighty-four, three point one four, two dozen", "1984 3.14 24"),
        ("two and a half, the twenty-first, 3rd", "2.5 21 3"),
        ("no one knows, often, someone, one of them", ""),
        ("十五，两百零五，三万五千，二〇二四，三点一四，5万", "15 205 35000 2024 3.14 50000"),
        ("九点十五分，一般", "9 15"),
        ("123456789012345678901234567890123", "123456789012345678901234567890123"),
    ],
)
def test_reading(text, expected):
    assert read(text) == expected.split()


def test_citations_and_list_markers_are_no_quantities():
    assert read(without_numbering("1. Add 5 [2].\n2. Get 7[1][3].")) == ["5", "7"]
    assert read(without_numbering("The answer is [4]")) == ["4"]
    assert read(without_numbering("4. That is all.")) == ["4"]


@given(st.decimals(-(10**12), 10**12, places=3))
def test_a_formatted_number_reads_back(value):
    for text in (f"{value:f}", f"{value:,f}"):
        assert [Decimal(each) for each in read(f"It is {text}, then.")] == [value]


PIECES = "1 0 23 000 , . / - e k % one and point hundred million first twenty 十 点 万 二 ٣ ²"


@given(st.lists(st.sampled_from([*PIECES.split(), " ", " "])).map("".join))
def test_numbers_are_finite_and_in_order(text):
    numbers = list(find_numbers(fold(text)))
    assert all(number.value.is_finite() for number in numbers)
    assert [number.end for number in numbers] == sorted({number.end for number in numbers})
