"""What a provider's words mean."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmission.model.job import Fault
from gitmission.rules import staffing
from gitmission.rules.provider_errors import fault_of, parting_notice


def at(moment):
    return datetime.fromisoformat(moment).timestamp()


NOW = at("2027-01-05T17:00Z")


@pytest.mark.parametrize(
    ("notice", "resets"),
    [
        ("Claude AI usage limit reached|1799178561", 1799178561),
        ("You've hit your 5-hour limit · resets 7:49pm (UTC)", at("2027-01-05T19:49Z")),
        ("You've hit your limit · resets 3am (Europe/Paris)", at("2027-01-06T02:00Z")),
        ("5-hour limit reached ∙ resets 4:55pm (UTC)", at("2027-01-05T16:55Z")),
        ("Weekly limit reached · resets Jan 9, 10am (Asia/Tokyo)", at("2027-01-09T01:00Z")),
        ("Usage limit reached. Your limit will reset at 9pm (Etc/GMT+5).", at("2027-01-06T02:00Z")),
        (
            "You\u2019ve hit your usage limit. Try again at Jan 7th, 2027 3:05 PM.",
            at("2027-01-07T15:05"),
        ),
        ("You've hit your usage limit. Try again in 2 days 3 hours 1 minute.", NOW + 183660),
        ("You have exhausted your daily quota. Your quota will reset after 2h3m4s.", NOW + 7384),
        ("You exceeded your current quota. Please retry in 23.5s.", NOW + 23.5),
        ("Rate limit exceeded, resets at 2027-01-05T18:30:00Z", at("2027-01-05T18:30Z")),
        ("usage limit reached, resets at 2027-01-05 18:30:00+01:00.", at("2027-01-05T17:30Z")),
        ("Error 429 (retry after 60 s)", NOW + 60),
        ("You've hit your limit · resets 3am (No/Where)", None),
        ("You've hit your usage limit. Try again later.", None),
        ("exceeded retry limit, last status: 429 Too Many Requests", None),
        ("Credit balance is too low", None),
        ("Quota exceeded. Check your plan and billing details.", None),
    ],
)
def test_a_usage_limit_is_known_with_its_reset(notice, resets):
    assert fault_of(notice, NOW) == Fault(kind="limit", message=notice, resets=resets)


@pytest.mark.parametrize(
    ("printed", "kind"),
    [
        ("Not logged in · Please run /login", "login"),
        ("unexpected status 401 Unauthorized: no", "login"),
        ("OAuth token has expired", "login"),
        ("API key not valid. Please pass a valid API key.", "login"),
        ("Working.\nUsage limit reached.\nIt resets at 9pm.\n\n", "limit"),
        ("429 passed, 401 skipped", None),
        ("Added a rate limit to the login page.", None),
        ("API Error: 500", None),
        ("usage limit reached\none\ntwo\nthree", None),
    ],
)
def test_only_a_programs_last_words_are_a_notice(printed, kind):
    notice = parting_notice(printed, NOW)
    assert (notice and notice.kind) == kind


WORDS = [
    "resets ",
    "try again in ",
    "at ",
    "9",
    "99",
    ":",
    "pm",
    "h",
    ".",
    "-",
    "+",
    " (..)",
    "Jan ",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=14))
def test_any_wording_gives_a_wait_that_ends(words):
    fault = fault_of(f"usage limit reached: {''.join(words)}", NOW)
    waits = [staffing.rest_until(fault, n, NOW) for n in range(1, staffing.MOST_REFUSALS + 1)]
    assert all(wait > NOW for wait in waits)
    assert waits[-1] == float("inf")
