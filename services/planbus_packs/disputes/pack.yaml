name: disputes
description: Decides who answers for an after-sales dispute.
sensitive: [buyer_phone]

# Only `dispute` and `refund` call these. Set OPENAI_API_KEY, and OPENAI_BASE_URL if the server is not OpenAI's.
models:
  strong: {model: "${STRONG_MODEL}"}
  small: {model: "${SMALL_MODEL}"}
planner:
  model: strong
  prompt: In a plan, use each agent once. None needs another's result, so leave out dependencies.
validator: {model: small}
summarizer: {model: small}

# An agent sees its `fields` and nothing else. None lists buyer_phone, so none can leak it.
agents:
  order:
    description: Compares what was ordered with what was packed and charged.
    fields: [order_id, ordered, packed, charged]
    model: small
    tools: [get_order]
    max_steps: 3
    prompt: >-
      You check shop orders. The seller is responsible if the packed SKU differs from the ordered one, if fewer were
      packed, or if more was charged than price times quantity plus shipping. If all of it matches, your finding is
      "order as agreed". Quote the figures as evidence. If a figure is missing, get the order. If it is still missing,
      give low confidence and name it.
  logistics:
    description: Reads the tracking scans and says where the journey went wrong.
    fields: [order_id, complaint, claimed_on, ship_by, deliver_by, tracking]
    model: small
    prompt: >-
      You judge parcel journeys. The carrier is responsible for a damage scan, for weight lost between scans, for a
      parcel unseen for 7 days, and for a delay after a timely pickup. The seller is responsible for a late pickup, or
      none. The buyer is responsible for a refused parcel, a wrong address, and a parcel that they signed for but say
      never came. If nothing went wrong, your finding is "clean journey". Quote the scans as evidence. If they cannot
      tell, give low confidence and say why.
  rules:
    description: Matches the complaint against the after-sales rules.
    fields: [complaint, category, claimed_on, tracking]
    model: small
    knowledge: [{base: rules, top_k: 4}]
    query: "{{ context.complaint }}"
    grounded: false
    prompt: >-
      You apply a shop's after-sales rules. Count the days from delivery to the claim, and apply the lowest-numbered
      rule that fits. A rule that is a presumption gives way to a record that shows
      otherwise. If the rule names no party, your finding is "the records decide". Quote the rule as evidence. If no
      rule fits, give low confidence and say so.
  cases:
    description: Finds similar past cases and says how they were decided.
    fields: [claim]
    model: small
    knowledge: &precedent [{base: cases, top_k: 3, min_score: 0.25}]
    query: "{{ context.claim }}"
    grounded: false
    prompt: >-
      You research precedent. Compare the buyer's claim with the past cases. Precedent alone never decides a case, so
      if close cases agree, your finding is "leans buyer", "leans seller" or "leans carrier". If they do not, it is
      "no clear precedent". Quote the case numbers as evidence.
  review:
    description: Weighs conflicting findings against the risk of a wrong verdict.
    fields: [order_id, claim, charged, claims_this_year]
    model: strong
    tools: [read_chat]
    max_steps: 3
    prompt: >-
      You are the risk reviewer, called when findings conflict or are unsure. A record outweighs a rule, and a rule
      outweighs precedent. Read the chat log only if those leave a doubt: what a party admits there counts against them.
      Give low confidence, which hands the case to a person, if more than 500 was charged, if the
      buyer has made 3 or more claims this year, or if no side is clearly stronger. Always give your reason.

  # The same five roles as functions.
  quick_order:
    description: Compares what was ordered with what was packed and charged.
    fields: [order_id, ordered, packed, charged]
    call: agents:check_order
    tools: [get_order]
  quick_logistics:
    description: Reads the tracking scans and says where the journey went wrong.
    fields: [complaint, claimed_on, ship_by, deliver_by, tracking]
    call: journeys:trace_parcel
  quick_rules:
    description: Matches the complaint against the after-sales rules.
    fields: [complaint, category, claimed_on, tracking]
    call: rules:match_rules
  quick_cases:
    description: Finds similar past cases and says how they were decided.
    fields: [claim]
    call: agents:recall_cases
    knowledge: *precedent
  quick_review:
    description: Weighs conflicting findings against the risk of a wrong verdict.
    fields: [order_id, charged, claims_this_year]
    call: agents:review_risk
    tools: [read_chat]

  arbiter:
    description: A person, who says who pays when no finding does.
    person: {conclusions: &parties [buyer, seller, carrier]}
  refund:
    description: Pays the buyer back, once it is settled that the seller or the carrier is responsible.
    fields: [order_id, complaint]
    call: agents:refund_buyer
    tools: [get_order, refund]

knowledge:
  rules: {description: The after-sales rules., documents: [rules.jsonl]}
  cases: {description: Past claims and their verdicts., documents: [past_cases.jsonl]}

# Each is bound to the task's own order, so no agent can reach another.
tools:
  get_order:
    description: Returns what was ordered, packed, charged and refunded.
    bind: &own_order {order_id: context.order_id}
    effect: read
    call: tools:get_order
  read_chat:
    description: Returns what the buyer and the seller wrote to each other about the order.
    bind: *own_order
    effect: read
    call: tools:read_chat
  refund:
    description: Pays the buyer back, at the payer's cost.
    parameters:
      type: object
      properties: {amount: {type: number, exclusiveMinimum: 0}, payer: {enum: [seller, carrier]}}
      required: [amount, payer]
    bind: *own_order
    effect: write
    idempotent: true
    call: tools:refund

tasks:
  dispute:                       # no playbook, so the planner writes the plan
    description: An after-sales dispute, planned and judged by models.
    goal: Decide who is responsible for the buyer's complaint.
    agents: [order, logistics, rules, cases]
    planner_fields: [complaint]
    conclusions: *parties
    reviewer: review
  quick_dispute:
    description: An after-sales dispute, judged by fixed rules with no model.
    goal: Decide who is responsible for the buyer's complaint.
    conclusions: *parties
    reviewer: quick_review
    playbook:
      - &order {subtask_id: order, agent_type: quick_order, objective: Check the order.}
      - &logistics {subtask_id: logistics, agent_type: quick_logistics, objective: Check the journey.}
      - &rules {subtask_id: rules, agent_type: quick_rules, objective: Match the rules.}
      - &cases {subtask_id: cases, agent_type: quick_cases, objective: Find similar past cases.}

  # The same disputes, followed by a refund. Only these two can reach a write, and a person approves its amount.
  refund:
    description: A request for money back, judged by models.
    goal: Decide who is responsible, and pay the buyer what is owed.
    conclusions: *parties
    reviewer: review
    approval: each_write
    playbook:
      - {subtask_id: order, agent_type: order, objective: Check the order.}
      - {subtask_id: logistics, agent_type: logistics, objective: Check the logistics.}
      - {subtask_id: rules, agent_type: rules, objective: Check the rules.}
      - {subtask_id: cases, agent_type: cases, objective: Check the cases.}
      - &arbiter
        subtask_id: arbiter
        agent_type: arbiter
        objective: No record or rule names a party. Who is responsible?
        dependencies: [order, logistics, rules, cases]
        when: >-
          [results.order, results.logistics, results.rules, results.cases].all(found,
          found.confidence >= 0.6 && !(found.conclusion in ['buyer', 'seller', 'carrier']))
      - &pay
        subtask_id: refund
        agent_type: refund
        objective: Pay the buyer what is owed.
        dependencies: [order, logistics, rules, cases, arbiter]
  quick_refund:
    description: A request for money back, judged by fixed rules with no model.
    goal: Decide who is responsible, and pay the buyer what is owed.
    conclusions: *parties
    reviewer: quick_review
    approval: each_write
    playbook: [*order, *logistics, *rules, *cases, *arbiter, *pay]
