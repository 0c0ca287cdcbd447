import random
from datetime import date, timedelta

import pytest

from planbus.dates import Dates, find_dates, local_time
from planbus.dates.telling import dates_in

TODAY = date(2026, 3, 11)  # a Wednesday

MEANINGS = """
spend yesterday, please | 03-10
the day before yesterday | 03-09
two days after tomorrow | 03-14
3 weeks ago | 02-18
in two days | 03-13
last night | 03-10
Last Month by product line | 02-01 02-28
the week before last | 02-23 03-01
this quarter | 01-01 03-31
the last 7 days of data | 03-04 03-10
last week in Berlin | 03-02 03-08
next 3 days | 03-12 03-14
the past month | 02-11 03-10
last two quarters | 2025-07-01 2025-12-31
month to date | 03-01 03-11
YTD | 01-01 03-11
the rest of the month | 03-11 03-31
since Monday | 03-09 03-11
on Friday | 03-06
this Friday | 03-13
last Monday | 03-02
this past Monday | 03-09
Friday next week | 03-20
last week on Tuesday | 03-03
last weekend | 03-07 03-08
the first Friday of February | 02-06
the last Friday of last month | 02-27
Friday the 6th | 03-06
on the 27th | 02-27
Monday, January 12th, 2026 | 01-12
twenty-second of June | 2025-06-22
Feb 29 | 2024-02-29
21/04/16 | 2016-04-21
15-Jun-24 | 2024-06-15
2026-03-01T10:00 | 03-01
Dec-2018 | 2018-12-01 2018-12-31
Q3 last year | 2025-07-01 2025-09-30
the first quarter | 01-01 03-31
the last quarter of 2024 | 2024-10-01 2024-12-31
second half of 2025 | 2025-07-01 2025-12-31
the first 10 days of last year | 2025-01-01 2025-01-10
the last 3 days of February | 02-26 02-28
the last day of the month | 03-31
the first week of 2026 | 2025-12-29 01-04
week 10 | 03-02 03-08
the week of Feb 18 | 02-16 02-22
sales in 2024 | 2024-01-01 2024-12-31
from 2022 to 2024 | 2022-01-01 2024-12-31
2022-2024 | 2022-01-01 2024-12-31
from 4 to 22 this month | 03-04 03-22
between 3 and 12 of Feb | 02-03 02-12
November 19-20 | 2025-11-19 2025-11-20
from the 3rd to the 7th | 03-03 03-07
Dec 28 to Jan 3, 2026 | 2025-12-28 01-03
January to March 2025 | 2025-01-01 2025-03-31
today until next Sunday | 03-11 03-22
1st Jan until Wed, 21 of Jan | 01-01 01-21
昨天的消耗 | 03-10
大前天 | 03-08
近七天 | 03-04 03-10
最近３０天 | 02-09 03-10
近半年 | 2025-09-11 03-10
未来两周 | 03-12 03-25
上上周 | 02-23 03-01
上週五 | 03-06
上周一共花了多少 | 03-02 03-08
上周日均消耗 | 03-02 03-08
查一下周一的报表 | 03-09
下个月十五号 | 04-15
上月最后一天 | 02-28
上个月下旬 | 02-21 02-28
上季度 | 2025-10-01 2025-12-31
去年前三季度 | 2025-01-01 2025-09-30
今年下半年 | 07-01 12-31
今年以来 | 01-01 03-11
二〇二四年十二月三十一日 | 2024-12-31
二月十九 | 02-19
24年3月 | 2024-03-01 2024-03-31
2025年Q2 | 2025-04-01 2025-06-30
2月第一周 | 02-02 02-08
2月的第二个周五 | 02-13
三个月前 | 2025-12-11
1到2月 | 01-01 02-28
去年3到5月 | 2025-03-01 2025-05-31
2月1日至15日 | 02-01 02-15
2025年12月20日-1月5日 | 2025-12-20 01-05
2023到2025年 | 2023-01-01 2025-12-31
上周一到周五 | 03-02 03-06
2月1日至今 | 02-01 03-11
从上周三开始 | 03-04 03-11
前天至昨天 | 03-09 03-10
截至昨天 | 03-10
1月3至2月10 | 01-03 02-10
2月1-18日 | 02-01 02-18
年初至今 | 01-01 03-11
月初到现在 | 03-01 03-11
上月底 | 02-28
去年年底 | 2025-12-31
最近三个自然月 | 2025-12-01 02-28
去年双11 | 2025-11-11
元旦到昨天 | 01-01 03-10
上周五一共花了多少 | 03-06
the end of last month | 02-28
since the start of the year | 01-01 03-11
early March | 03-01 03-10
mid-February | 02-11 02-20
last 7d | 03-04 03-10
the last 3 full months | 2025-12-01 02-28
March twenty eighteen | 2018-03-01 2018-03-31
from March 1 to 15, 2020 | 2020-03-01 2020-03-15
show 2024 sales | 2024-01-01 2024-12-31
1H 2025 | 2025-01-01 2025-06-30
08/12,2015 | 2015-08-12
2024.1.1—12.31 | 2024-01-01 2024-12-31
2026年1月1日起至2026年1月31日止 | 01-01 01-31
去年的今天 | 2025-03-11
去年本月 | 2025-03-01 2025-03-31
24年的销量 | 2024-01-01 2024-12-31
零八年 | 2008-01-01 2008-12-31
两千零二年 | 2002-01-01 2002-12-31
Black Friday | 2025-11-28
Cyber Monday 2024 | 2024-12-02
Christmas last year | 2025-12-25
the first half of March | 03-01 03-15
2月下半月 | 02-16 02-28
上个月的今天 | 02-11
a year ago today | 2025-03-11
this day last year | 2025-03-11
Monday 2 weeks ago | 02-23
两年前的3月 | 2024-03-01 2024-03-31
2 quarters ago | 2025-07-01 2025-09-30
近一年半 | 2024-09-11 03-10
from March 1 to 3 days ago | 03-01 03-08
the cost of each last week | 03-02 03-08
"""

NO_DATES = [
    "I may march on", "a budget of 2000", "version 1.2.3", "order A-2024-11", "$2019.5", "open 24/7", "1/2 price",
    "from 3 to 4", "at 10:30", "the first campaign", "February 30", "2026-13-45", "he sat in the sun", "3号楼",
    "今日头条", "每周一", "目前天气不错", "成本月报", "充值2024元", "in 9999 years",
    "去年同期", "the same period last year", "the end of the story", "每月初",
    "用了20年", "ROI 1.5-2.5", "5号电池", "5000年历史", "rated 4/5 stars", "this time last year",
    "Q2 FY24", "2023财年第一季度", "农历八月十五", "去年春节", "summer 2025", "every Monday", "每年3月",
    "1.5 years ago", "2-3 days ago", "half a year ago", "1,000 days ago", "2 years and 3 months ago", "两三天前",
    "一年零三个月前", "3 days before Christmas", "12月5日的前一天", "the second to last day of May",
    "2025年2月30日到3月5日", "国庆节前3天", "a week from Friday",
]  # fmt: skip


def day(text):
    return date.fromisoformat(text if len(text) == 10 else f"2026-{text}")


def periods(text, today=TODAY, **settings):
    return [(found.start, found.end) for found in find_dates(text, today, Dates(**settings))]


@pytest.mark.parametrize("line", MEANINGS.strip().splitlines())
def test_a_phrase_means_what_a_person_would_take_it_to(line):
    text, meaning = line.split(" | ")
    assert periods(text) == [(day(meaning.split()[0]), day(meaning.split()[-1]))]


@pytest.mark.parametrize("text", NO_DATES)
def test_what_only_looks_like_a_date_is_none(text):
    assert periods(text) == []


def test_each_date_in_a_text_is_found_with_its_words_as_written():
    found = find_dates("Compare This Week with last week, 以及上個月", TODAY)
    assert [each.span for each in found] == ["This Week", "last week", "上個月"]


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("2024年3月、4月和5月", "2024-03-01 2024-04-01 2024-05-01"),
        ("March and May 2024", "2024-03-01 2024-05-01"),
        ("Q2 vs Q1 2024", "2024-04-01 2024-01-01"),
        ("Dec 28 and Jan 3, 2025", "2024-12-28 2025-01-03"),
        ("上周一和周三", "03-02 03-04"),
        ("Q1 vs Q1 2025", "01-01 2025-01-01"),
        ("compare last week to this week", "03-02 03-09"),
        ("compare March 1 to March 5 with yesterday", "03-01 03-10"),
    ],
)
def test_a_list_says_its_year_month_or_week_once(text, starts):
    assert [start for start, _ in periods(text)] == [day(start) for start in starts.split()]


def test_settings_decide_what_the_text_leaves_open():
    assert periods("last 7 days", last_days_include_today=True) == [(day("03-05"), TODAY)]
    assert periods("近七天", last_days_include_today=True) == [(day("03-05"), TODAY)]
    assert periods("this week", week_starts="sunday") == [(day("03-08"), day("03-14"))]
    assert periods("on Monday", prefer="future") == [(day("03-16"), day("03-16"))]


def test_today_is_the_day_in_the_packs_time_zone():
    evening_in_utc = 1_773_259_200_000  # 2026-03-11 20:00
    assert local_time(evening_in_utc, Dates()).date() == TODAY
    assert local_time(evening_in_utc, Dates(time_zone="Asia/Shanghai")).date() == day("03-12")


def test_both_languages_agree_on_every_day_of_the_calendar():
    dice = random.Random(1)
    for _ in range(200):
        today, n = date(2020, 1, 1) + timedelta(days=dice.randrange(3000)), dice.randint(2, 90)
        last_month = today.replace(day=1) - timedelta(days=1)
        monday = today - timedelta(days=today.weekday() + 14)
        expected = [
            (today - timedelta(days=n), today - timedelta(days=1)),
            (last_month.replace(day=1), last_month),
            (monday, monday + timedelta(days=6)),
        ]
        assert periods(f"the last {n} days; last month; the week before last", today) == expected
        assert periods(f"近{n}天、上个月、上上周", today) == expected


def test_any_jumble_of_date_words_gives_ranges_that_run_forwards():
    dice = random.Random(2)
    words = [word for line in MEANINGS.splitlines() for word in line.partition("|")[0].split()] + [
        *"0个半第年月到廿前-/"
    ]
    for _ in range(2000):
        text = dice.choice([" ", ""]).join(dice.choices(words, k=dice.randint(1, 6)))
        for span, start, end in find_dates(text, TODAY):
            assert span in text
            assert start <= end


def test_a_model_is_told_every_phrase_that_it_would_have_to_work_out():
    for line in MEANINGS.strip().splitlines():
        text = line.partition(" | ")[0]
        if not any(character.isdigit() for character in text):
            assert dates_in([text], [], TODAY, Dates()), text


def test_data_is_read_only_where_it_speaks_from_the_present():
    data = ["Scanned on Friday.", "It broke yesterday.", "上周的报表", 5]
    assert list(dates_in([], data, TODAY, Dates())) == ["yesterday", "上周"]
