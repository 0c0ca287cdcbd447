"""What the rules say, in English and Chinese."""

WORDING = {
    "can": (
        "I can run reports, explain your balance, check coupons, create or edit a campaign, and quote the help centre.",
        "我可以查报表、解释余额、检查优惠券、新建或修改计划，以及引用帮助中心。",
    ),
    "no model": (
        "(No model is answering, so I understand only set wordings, such as the suggested ones.)",
        "（当前没有模型在回答，我只能理解固定句式，例如推荐的问法。）",
    ),
    "unknown": (
        "The help centre does not cover that, so I have passed it to a person.",
        "帮助中心没有相关的内容，已为您转人工。",
    ),
    "welcome": ("You are welcome.", "不客气。"),
    "report": (
        "{period}: I found {rows}, with ¥{spend:,.2f} of spend.",
        "{period}：共 {rows} 条，合计消耗 ¥{spend:,.2f}。",
    ),
    "empty": ("{period}: nothing matches.", "{period}：没有符合条件的数据。"),
    "trend": ("{period}: you spent ¥{spend:,.2f}.", "{period}：共消耗 ¥{spend:,.2f}。"),
    "period": ("{start} to {end}", "{start} 至 {end}"),
    "unread": (
        'I did not follow all of that. Try a wording such as "campaigns with ROI over 10 yesterday".',
        "这句话我没有完全看懂。可以这样问：“昨天ROI大于10的计划”。",
    ),
    "campaigns": (
        "You have {count} campaigns, and {running} are running.",
        "您有 {count} 个计划，{running} 个投放中。",
    ),
    "balance": (
        "Your available balance is ¥{available:,.2f}: cash ¥{cash:,.2f} plus bonus ¥{bonus:,.2f}, less "
        "¥{frozen:,.2f} frozen. Frozen is one day's budget for each of your {running_campaigns} running campaigns, "
        "and pausing one frees its part.",
        "您的可用余额是 ¥{available:,.2f}：现金 ¥{cash:,.2f} 加赠款 ¥{bonus:,.2f}，减去冻结 ¥{frozen:,.2f}。"
        "冻结的是 {running_campaigns} 个投放中计划各一天的预算，暂停计划即可释放。",
    ),
    "usable": ("{code} is usable until {ends}.", "{code} 可以使用，有效期至 {ends}。"),
    "already used": ("{code} was already used, on {used_on}.", "{code} 已于 {used_on} 使用过。"),
    "expired": ("{code} expired on {ends}.", "{code} 已于 {ends} 过期。"),
    "not started": ("{code} starts only on {starts}.", "{code} 要到 {starts} 才生效。"),
    "other product line": ("{code} is only for {line} campaigns.", "{code} 仅限{line}计划使用。"),
    "spend too low": (
        "{code} needs ¥{min_spend:,.0f} of {line} spend in the last 7 days, and you have spent ¥{spent:,.2f}.",
        "{code} 要求近七天{line}消耗满 ¥{min_spend:,.0f}，您目前是 ¥{spent:,.2f}。",
    ),
    "no coupons": ("You have no coupons.", "您没有优惠券。"),
    "form": ("Fill in the rest, and I will ask you to confirm.", "请补全下面的信息，创建前我会请您确认。"),
    "which": (
        'I change one campaign at a time, at once. Name it and the new value, as in "set the budget of {name} to 500".',
        "我一次修改一个计划，并立即生效。请说明计划名称和新的数值，例如“把{name}的日预算改成500”。",
    ),
    "created": ("{name} is created, and running.", "“{name}”已创建，并开始投放。"),
    "changed": ("{name} is changed.", "“{name}”已修改。"),
    "declined": ("All right, nothing was changed.", "好的，没有做任何修改。"),
    "refused": ("That was not done: {why}.", "未能完成：{why}。"),
}
