import pytest

from fairness.audits.compare.filters import follows_period

FEBRUARY_TO_MARCH = ("2026-02", "2026-03")


@pytest.mark.parametrize(
    ("periods", "form", "old", "new"),
    [
        (FEBRUARY_TO_MARCH, "d BETWEEN '{}' AND '{}'", ("2026-02-01", "2026-02-28"), ("2026-03-01", "2026-03-31")),
        (FEBRUARY_TO_MARCH, "d >= '{}' AND d < '{}'", ("2026-02-01", "2026-03-01"), ("2026-03-01", "2026-04-01")),
        (FEBRUARY_TO_MARCH, "t <= '{} 23:59:59' AND age > 2", ("2026-02-28",), ("2026-03-31",)),
        (FEBRUARY_TO_MARCH, "month = {}", (2,), (3,)),
        (FEBRUARY_TO_MARCH, "month(applied_on) = {} AND tier = 2", (2,), (3,)),
        (FEBRUARY_TO_MARCH, "month BETWEEN 1 AND {}", (2,), (3,)),
        (FEBRUARY_TO_MARCH, "m_name = '{}'", ("Feb",), ("Mar",)),
        (FEBRUARY_TO_MARCH, "vintage = {}", (202602,), (202603,)),
        (FEBRUARY_TO_MARCH, "month = '{}'", ("2026-02",), ("2026-03",)),
        (("2025-12", "2026-01"), "year = {} AND month = '{}'", (2025, "12"), (2026, "01")),
        (("2025Q4", "2026Q1"), "d BETWEEN {} AND {}", (20251001, 20251231), (20260101, 20260331)),
        (("2026-Q1", "2026-Q2"), "quarter = {}", (1,), (2,)),
        (("2026-W09", "2026-W10"), "d >= '{}'", ("2026-02-23",), ("2026-03-02",)),
        (("2026-02-28", "2026-03-01"), "d > '{}'", ("2026-02-21",), ("2026-02-22",)),
        (("2025", "2026"), "d BETWEEN '{0}-01-01' AND '{0}-12-31'", (2025,), (2026,)),
        (("3", "4"), "month = {}", (3,), (4,)),
        (("spring", "summer"), "season = '{}'", ("spring",), ("summer",)),
    ],
)
def test_a_filter_follows_its_period(periods, form, old, new):
    assert follows_period(periods, form.format(*old), form.format(*new))


@pytest.mark.parametrize(
    ("periods", "old", "new"),
    [
        (FEBRUARY_TO_MARCH, "tier = 2", "tier = 3"),
        (FEBRUARY_TO_MARCH, "month = 2 AND tier = 2", "month = 3 AND tier = 3"),
        (FEBRUARY_TO_MARCH, "month = 2", "month = 4"),
        (FEBRUARY_TO_MARCH, "month = 2", "month <= 3"),
        (FEBRUARY_TO_MARCH, "month = 2", "month > 3"),
        (FEBRUARY_TO_MARCH, "month = 2", "month = 3 AND age > 30"),
        (FEBRUARY_TO_MARCH, "month = 2 AND state = 'ny'", "month = 3 AND state = 'NY'"),
        (FEBRUARY_TO_MARCH, "d <= '2026-02-28'", "d <= '2026-03-15'"),
        (FEBRUARY_TO_MARCH, "d >= '2026-02-01'", "d >= '2025-03-01'"),
        (FEBRUARY_TO_MARCH, "monthly_payments = 2", "monthly_payments = 3"),
        (FEBRUARY_TO_MARCH, "years_employed > 2", "years_employed > 3"),
        (FEBRUARY_TO_MARCH, "months_late > 2", "months_late > 3"),
        (("2026-03", "2026-03"), "month = 2", "month = 3"),
        (("3", "4"), "age > 30", "age > 40"),
        (("3", "4"), "tier = 3", "tier = 4"),
    ],
)
def test_any_other_change_of_filter_does_not(periods, old, new):
    assert not follows_period(periods, old, new)
