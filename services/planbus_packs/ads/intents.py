"""Tells what a message asks for, by its wording. The first rule that fits wins."""

from typing import Literal

from .reading import METRICS, SETTINGS, STATES, TREND, find, says_only, which

Intent = Literal["person", "small talk", "help", "create", "edit", "coupons", "balance", "report", "campaigns"]

PERSON = r"\b(?:human|person|representative|someone|live agent)\b|人工|客服"
THANKS = r"thanks?(?: you)?|谢谢"
SMALL_TALK = rf"\A(?:hi|hello|hey|help|what can you do|你好|您好|在吗|你能做什么|{THANKS})[ !?.。]*\Z"
HOW_TO = (
    r"\bhow (?:do|can|to|is|are|does|long|often)\b(?!.*\b(?:performing|doing)\b)|\bmeans?\b|\bwhen\b"
    r"|\bwhat(?:'s| is| are| does| happens| if)\b(?! my| the .* of )|\b(?:can|should|may) i\b(?! see| spend)"
    r"|怎么(?!样|不|没|用不|这么)|如何|是什么|什么是|什么意思|什么时候|多久|能否|(?:可以|能)(?![帮看查]).*吗"
)
WHY = r"\bwhy\b|为什么"
NOT_AN_ORDER = rf"{WHY}|\bdon'?t\b|\bnot\b|^(?:did|is|was|has)\b|不要|别|是否|了吗"
CREATE = r"\b(?:create|add|set up|launch|new)\b.*\bcampaign\b|(?:新建|创建|新增|建一?个).*(?:计划|推广)"
CHANGE = r"\b(?:set|change|raise|lower|increase|reduce|cut|update|make)\b|改|调|设|提高|降|加到"
RENAME = r"\brename\b|改名"
COUPON = r"\b(?:coupon|voucher)s?\b|券"
CODE = r"\b(?!top\d|roi\d)[a-z]{3,}\d{2,}\b"
BALANCE = r"\bbalance\b|\bfrozen\b|\bmoney\b(?=.*\b(?:have|left)\b)|余额|冻结|还[有剩]多少钱"
BALANCE_WORDS = (
    r"\b(?:why|so|low|small|little|less|lower|than|available|current|remaining|money|left|cash|bonus|amount|part|some)\b"
    r"|为什么|为啥|怎么|[这那]么|可用|当前|剩余|金额|资金|不[足够]|[还剩少低变被只里]"
)
EDIT_WORDS = (
    rf"修改|调整|设[置定]|调[高低]|降低|{RENAME}|{CHANGE}|\b(?:daily|its|it|at|per day|a day)\b|每[天日]|[日为成到至并]"
)
REPORT = rf"{'|'.join(METRICS.values())}|{TREND}|\breports?\b|\bperform|\bdoing\b|product[ -]line|报表|数据|效果|产品线"
CAMPAIGNS = r"\b(?:list|show|which|what|all)\b.*\bcampaigns\b|^my campaigns|(?:哪些|所有|全部|我的)计划\W*$|计划列表"


def intent_of(text: str, *, dated: bool) -> Intent:
    is_order = not find(NOT_AN_ORDER, text)
    is_report = find(REPORT, text) and not find(WHY, text)
    is_edit = which(STATES, text) or find(RENAME, text) or (find(CHANGE, text) and which(SETTINGS, text))
    asks_of_a_code = find(CODE, text) and find(rf"{COUPON}|\b(?:code|appl|work|use)|用|生效", text)
    rules: list[tuple[object, Intent]] = [
        (find(SMALL_TALK, text), "small talk"),
        (find(PERSON, text), "person"),
        (asks_of_a_code and not find(CREATE, text), "coupons"),
        (find(HOW_TO, text) and not (dated and is_report), "help"),
        (is_order and find(CREATE, text), "create"),
        (is_order and is_edit, "edit"),
        (find(COUPON, text), "coupons"),
        (find(BALANCE, text) and says_only(text, BALANCE, BALANCE_WORDS), "balance"),
        (is_report, "report"),
        (find(CAMPAIGNS, text), "campaigns"),
    ]
    return next((intent for fits, intent in rules if fits), "help")
