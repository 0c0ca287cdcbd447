name: ads
description: Answers advertisers, runs their reports, and changes campaigns once they confirm. In Chinese and English.

models:
  strong: {model: "${STRONG_MODEL}"}

chat:
  task_type: ads
  greeting: |-
    Ask about your reports, balance or coupons, or have me create or edit a campaign.
    可以问我报表、余额和优惠券，也可以让我新建或修改计划。

dates: {time_zone: Asia/Shanghai}

knowledge:
  help:
    description: The help centre, as questions and answers.
    documents: [help/]
    embedder: {local: "${ADS_EMBEDDER:-}"}
    synonyms:
      smart bidding: [smart plan, auto bidding, oCPC]
      top up: [recharge, add money, add funds]
      智能出价: [智能计划, 自动出价]
      赠款: [红包, 赠送金]
      充值: [充钱]

agents:
  assistant:
    description: Answers an advertiser from the help centre and from their own account.
    fields: [message, history, user]
    answer: text
    history: 6
    memory: write
    knowledge: [{base: help, top_k: 3}]
    tools: &tools [report, trend, list_campaigns, balance, coupons, campaign_form, create_campaign, edit_campaign]
    fallback: rules
    prompt: >-
      You help an advertiser on an ad platform. For anything about their own account, call a tool, and never guess a
      figure. Take periods from `dates`; with none, use the last 7 days. Lead with the answer, and be brief.
      To create or edit a campaign, just call the tool, since the user is asked to confirm. If a new campaign's name,
      product line or budget is missing, show campaign_form. To a greeting or thanks, reply with one short question.
  rules:
    description: Understands the usual wordings of each request, and quotes the help centre. It needs no model.
    fields: [message, history, user]
    call: agents:answer
    knowledge: [{base: help, top_k: 1, min_score: 0.65}]  # it quotes the match unread, so a weak one goes to a person
    tools: *tools
  basis:
    description: Says what an answer rests on, for the regression sets.
    expression: >-
      has(results.reply.output.cards) && size(results.reply.output.cards) > 0
      ? results.reply.output.cards[size(results.reply.output.cards) - 1].tool + ", "
        + string(results.reply.output.cards[size(results.reply.output.cards) - 1].options.total)
      : has(results.reply.output.citations) ? results.reply.output.citations[0].heading : "nothing"

tool_recall:
  top_k: 4
  always: [report, list_campaigns]
  embedder: {local: "${ADS_EMBEDDER:-}"}

tools:
  report:
    description: Spend, revenue, clicks and ROI over a period, for each campaign or product line.
    examples:
      - Campaigns with ROI over 10 today
      - 上个月按产品线的报表
      - Top 3 campaigns by spend last week
      - 昨天消耗超过500的计划
    parameters:
      type: object
      required: [start, end]
      properties:
        start: &day {type: string, pattern: '^\d{4}-\d\d-\d\d$'}
        end: *day
        campaign: &campaign {type: string, description: Its name or ID.}
        product_line: &line {type: string, enum: &lines [search, feed, video]}
        by: {type: string, enum: [campaign, product_line]}
        filters:
          type: array
          items:
            type: object
            required: [metric, op, value]
            properties:
              metric: &metric {type: string, enum: [spend, revenue, clicks, roi]}
              op: {type: string, enum: [">", ">=", "<", "<="]}
              value: {type: number}
        sort: *metric
        ascending: {type: boolean}
        limit: {type: integer, minimum: 1}
    effect: read
    bind: &own {account: context.user}
    call: tools:report
    component:
      type: table
      title: Report
      fields:
        - {key: campaign, label: Campaign}
        - &line_field {key: product_line, label: Product line, choices: *lines}
        - &spend {key: spend, label: Spend, format: money}
        - &revenue {key: revenue, label: Revenue, format: money}
        - {key: clicks, label: Clicks}
        - {key: roi, label: ROI}
  trend:
    description: Draws spend and revenue day by day.
    examples: [近七天的消耗趋势, Daily spend for the last 14 days]
    parameters:
      type: object
      required: [start, end]
      properties: {start: *day, end: *day, campaign: *campaign, product_line: *line}
    effect: read
    bind: *own
    call: tools:trend
    component: {type: chart, chart: line, title: Day by day, x: day, fields: [*spend, *revenue]}
  list_campaigns:
    description: Lists the campaigns, with their status, budget and bid.
    examples: [Show my campaigns, 我有哪些计划]
    effect: read
    bind: *own
    call: tools:list_campaigns
    returns: model
    component:
      type: table
      title: Campaigns
      fields: &campaign_fields
        - {key: id, label: ID, format: text}
        - {key: name, label: Name}
        - *line_field
        - {key: status, label: Status, choices: &states [running, paused]}
        - {key: daily_budget, label: Daily budget, format: money}
        - {key: bid, label: Bid, format: money}
  balance:
    description: The account's money, and how much of it can be spent.
    examples: [Why is my available balance so low?, 我的余额还有多少, 账户里还有多少钱能用]
    result_prompt: >-
      In yuan. available (可用余额) = cash (现金) + bonus (赠款) - frozen (冻结). Frozen is one day's budget for each
      running campaign, and pausing one frees it. Bonus is spent first and cannot be refunded. Use these terms.
    effect: read
    bind: *own
    call: tools:balance
    returns: model
    component:
      type: card
      title: Balance
      fields:
        - {key: cash, label: Cash, format: money}
        - {key: bonus, label: Bonus, format: money}
        - {key: frozen, label: Frozen, format: money}
        - {key: available, label: Available, format: money}
  coupons:
    description: Says whether the account's coupons apply, and why not. Without a code, it checks them all.
    examples: [为什么优惠券 FEED300 没有生效, "Why didn't coupon SUMMER200 apply?"]
    parameters: {type: object, properties: {code: {type: string}, campaign: *campaign}}
    result_prompt: >-
      `verdict` is the reason: state it first, with its date or amount, and do not list the rules. `spent` is the last
      7 days' spend on the coupon's product line, which must reach `min_spend`. A null product line means any.
    effect: read
    bind: *own
    call: tools:coupons
    returns: model
    component:
      type: table
      title: Coupons
      fields:
        - {key: code, label: Code}
        - {key: amount, label: Amount, format: money}
        - {key: ends, label: Ends, format: date}
        - key: verdict
          label: Status
          choices: [usable, already used, expired, not started, other product line, spend too low]
  campaign_form:
    description: Shows a form for a new campaign, filled with what is known.
    examples: [Create a campaign, 新建一个计划]
    parameters:
      type: object
      properties: &new
        name: &name {type: string, minLength: 1, maxLength: 60}
        product_line: *line
        daily_budget: &budget {type: number, minimum: 50, maximum: 1000000}
        bid: &bid {type: number, minimum: 0.1, maximum: 100}
    effect: read
    call: tools:campaign_form
    component:
      type: form
      title: New campaign
      submit: Create
      fields:
        - {key: name, label: Name, required: true}
        - {key: product_line, label: Product line, choices: *lines, required: true}
        - {key: daily_budget, label: Daily budget, format: money, required: true}
        - {key: bid, label: Bid, format: money}
  create_campaign:
    description: Creates a campaign, which starts at once.
    examples:
      - Create a feed campaign called Autumn sale with a daily budget of 300
      - 新建搜索计划“双十一预热”，日预算500
    parameters: {type: object, required: [name, product_line, daily_budget], properties: *new}
    idempotent: true
    bind: *own
    call: tools:create_campaign
    rehearsal_reply: &rehearsed {name: (rehearsal)}
    component: {type: card, title: Campaign created, fields: *campaign_fields}
  edit_campaign:
    description: Changes a campaign's budget, bid or name, or pauses or resumes it.
    examples: [Pause Spring sale, 把老客召回的日预算改成500, Set the bid of Brand words to 1.5]
    parameters:
      type: object
      required: [campaign]
      properties: {campaign: *campaign, name: *name, daily_budget: *budget, bid: *bid, status: {type: string, enum: *states}}
    idempotent: true
    bind: *own
    call: tools:edit_campaign
    rehearsal_reply: *rehearsed
    component: {type: card, title: Campaign changed, fields: *campaign_fields}

tasks:
  ads:
    goal: Answer the advertiser.
    approval: each_write
    outage_wait_seconds: 10
    playbook:
      - &with_model {subtask_id: reply, agent_type: assistant, objective: Answer the message., max_retries: 1}
  quick_ads:
    goal: Answer the advertiser, by rules alone.
    approval: each_write
    playbook:
      - &by_rules {subtask_id: reply, agent_type: rules, objective: Answer the message.}
  # Every turn concludes `answered`. These two conclude what it rested on, which an eval can compare.
  ads_basis:
    goal: Answer the advertiser, and say what the answer rests on.
    approval: each_write
    playbook:
      - *with_model
      - <<: &basis {subtask_id: basis, agent_type: basis, objective: Name the tool or the passage., dependencies: [reply]}
        when: "!has(results.reply.output.by_rules)"  # or a model that is down would be credited with the rules' answers
  quick_ads_basis:
    goal: Answer the advertiser by rules alone, and say what the answer rests on.
    approval: each_write
    playbook: [*by_rules, *basis]

translations:
  zh:
    Report: 报表
    Day by day: 每日趋势
    Campaigns: 推广计划
    Balance: 账户余额
    Coupons: 优惠券
    New campaign: 新计划
    Campaign created: 计划已创建
    Campaign changed: 计划已修改
    Create: 创建
    Campaign: 计划
    Name: 名称
    Product line: 产品线
    Status: 状态
    Daily budget: 日预算
    Bid: 出价
    Spend: 消耗
    Revenue: 成交额
    Clicks: 点击
    Cash: 现金
    Bonus: 赠款
    Frozen: 冻结
    Available: 可用余额
    Code: 券码
    Amount: 面额
    Ends: 有效期至
    search: 搜索
    feed: 信息流
    video: 视频
    running: 投放中
    paused: 已暂停
    usable: 可用
    already used: 已使用
    expired: 已过期
    not started: 未生效
    other product line: 产品线不符
    spend too low: 消耗未达门槛
    Creates a campaign, which starts at once.: 新建计划，并立即开始投放。
    Changes a campaign's budget, bid or name, or pauses or resumes it.: 修改计划的预算、出价或名称，或暂停、恢复投放。
    this account has no such coupon: 账户中没有这张优惠券
    a name must be new, and more than a number: 名称不能与已有计划重复，也不能只有数字
    the available balance does not cover that budget: 可用余额不足以冻结这笔预算
