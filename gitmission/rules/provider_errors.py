"""Tell a usage limit and a failed login from other errors, and read when the limit ends."""

import contextlib
import re
import warnings
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from gitmission.model.job import Fault
from gitmission.model.text import clip

_STATUS = r"(?:status(?: code)?|error|http|rejected)\W{1,4}"
_LIMIT = re.compile(
    r"\b(?:(?:hit|reached|exceeded|exhausted) (?:your|its) (?:\S+ ){0,3}(?:limit|quota)"
    r"|(?:usage|rate|session|daily|weekly|monthly|spend|\d+-hour)[ _-]limit"
    r"(?: (?:has been|was|is))?[ _](?:reached|exceeded|hit|error)|RateLimitError"
    r"|quota (?:exceeded|exhausted)|insufficient[ _](?:quota|balance|credits)|RESOURCE_EXHAUSTED"
    r"|credit balance is too low|out of (?:extra usage|usage|credits)|too many requests"
    rf"|{_STATUS}429)\b",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"\b(?:not (?:logged|signed) in|please (?:run /login|(?:log|sign) ?in)|(?:log|sign) in again"
    r"|(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]key|api key (?:is )?(?:missing|not valid)"
    r"|authentication[ _]?(?:error|failed|required)|failed to authenticate|401 unauthorized"
    r"|(?:oauth|access|refresh) token (?:has |was )?(?:expired|revoked)"
    rf"|missing environment variable|{_STATUS}401)\b",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(
    r"model[ _]?not[ _]?found|\bmodels?\b.{0,80}(?:is not found|(?:does|may) not exist)",
    re.IGNORECASE,
)
_OUTAGE = re.compile(
    r"connection (?:error|refused|reset)|(?:cannot|unable to) connect|fetch failed|overloaded"
    rf"|waiting for network|ENOTFOUND|EAI_AGAIN|ECONN|{_STATUS}(?:502|503|504|529)\b",
    re.IGNORECASE,
)
_WHEN = r"\b(?:resets?|try again|retry|available again|until)"
_EPOCH = re.compile(rf"(?:\||{_WHEN}\D{{1,8}})(\d{{10}})\b", re.IGNORECASE)
_DELAY = re.compile(
    rf"{_WHEN}[ -](?:in|after):? ((?:[\d.]+ ?(?:[dhms][a-z]*)?(?:,| and)? ?)+)", re.IGNORECASE
)
_MOMENT = re.compile(
    rf"{_WHEN}:? (?:at |on )?([\w ,/-]{{0,30}}?(?:\d:\d\d[\d:.]*(?: ?[ap]m)?|\d ?[ap]m)"
    r"(?:Z| ?UTC| ?[+-]\d\d:?\d\d)?)(?: \(([\w/+-]+)\))?",
    re.IGNORECASE,
)
_JUST_PASSED = timedelta(minutes=10)
LAST_LINES = 3


def fault_of(error: str, now: float, status: int | None = None) -> Fault:
    """For text that is known to be an error of the provider's. `status` is its HTTP status."""
    message = clip(error.strip(), 2000) or "the agent reported an error, and no reason"
    if status in (402, 429) or (status != 401 and _LIMIT.search(message)):
        return Fault(kind="limit", message=message, resets=reset_time(message, now))
    if status == 401 or _LOGIN.search(message):
        return Fault(kind="login", message=message)
    misnamed = status == 404 or _NO_MODEL.search(message)
    return Fault(kind="setup" if misnamed else "provider", message=message)


def outage(error: str) -> Fault | None:
    """For an error that outlasted an agent's own retries. It is waited out like a limit."""
    return Fault(kind="limit", message=error, outage=True) if _OUTAGE.search(error) else None


def parting_notice(printed: str, now: float) -> Fault | None:
    """A limit or a failed login that a program named in its last lines, before it gave up."""
    lines = [line for line in printed.split("\n") if line.strip()][-LAST_LINES:]
    faults = (fault_of("\n".join(lines[n:]), now) for n in reversed(range(len(lines))))
    return next((fault for fault in faults if fault.kind in ("limit", "login")), None)


def reset_time(notice: str, now: float) -> float | None:
    if found := _EPOCH.search(notice):
        return float(found[1])
    with contextlib.suppress(ValueError, LookupError, ArithmeticError, OSError):
        if found := _DELAY.search(notice):
            import pytimeparse2

            delay = pytimeparse2.parse(found[1].replace(" and", "").strip(" ,."))
            return now + delay if isinstance(delay, int | float) and delay < 1e9 else None
        if found := _MOMENT.search(notice):
            zone = ZoneInfo(found[2]) if found[2] else None
            return _next(found[1], datetime.fromtimestamp(now, zone))
    return None


def _next(moment: str, now: datetime) -> float:
    """A time of day that has passed means tomorrow, unless it has only just."""
    from dateutil import parser

    with warnings.catch_warnings(action="ignore"):
        when = parser.parse(moment, default=now.replace(minute=0, second=0, microsecond=0))
    ago = timedelta(seconds=now.timestamp() - when.timestamp())
    only_a_time = moment[0].isdigit() and not re.match(r"\d+[-/]", moment)
    if only_a_time and ago > _JUST_PASSED:
        when += timedelta(days=1)
    return when.timestamp()
