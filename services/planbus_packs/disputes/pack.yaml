name: disputes
description: Decides who answers for an after-sales dispute.
sensitive: [buyer_phone]

# Only `dispute` calls these. Set OPENAI_API_KEY, and OPENAI_BASE_URL if the server is not OpenAI's.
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
    prompt: >-
      You check shop orders. The seller is responsible if the packed SKU differs from the ordered one, if fewer were
      packed, or if more was charged than price times quantity plus shipping. If all of it matches, your finding is
      "order as agreed". Quote the figures as evidence. If a figure is missing, give low confidence and name it.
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
    tools: [look_up_rules]
    max_steps: 3
    prompt: >-
      You apply a shop's after-sales rules. Look up the rules for the complaint, count the days from delivery to the
      claim, and apply the first rule that fits. A rule that is a presumption gives way to a record that shows
      otherwise. If the rule names no party, your finding is "the records decide". Quote the rule as evidence. If no
      rule fits, give low confidence and say so.
  cases:
    description: Finds similar past cases and says how they were decided.
    fields: [claim]
    model: small
    tools: [search_cases]
    max_steps: 3
    prompt: >-
      You research precedent. Search the past cases with the buyer's claim. Precedent alone never decides a case, so
      if close cases agree, your finding is "leans buyer", "leans seller" or "leans carrier". If they do not, it is
      "no clear precedent". Quote the case numbers as evidence.
  review:
    description: Weighs conflicting findings against the risk of a wrong verdict.
    fields: [claim, charged, claims_this_year]
    model: strong
    prompt: >-
      You are the risk reviewer, called when findings conflict or are unsure. A record outweighs a rule, and a rule
      outweighs precedent. Give low confidence, which hands the case to a person, if more than 500 was charged, if the
      buyer has made 3 or more claims this year, or if no side is clearly stronger. Always give your reason.

  # The same five roles as functions in agents.py.
  quick_order:
    description: Compares what was ordered with what was packed and charged.
    fields: [ordered, packed, charged]
    call: agents:check_order
  quick_logistics:
    description: Reads the tracking scans and says where the journey went wrong.
    fields: [complaint, claimed_on, ship_by, deliver_by, tracking]
    call: agents:trace_parcel
  quick_rules:
    description: Matches the complaint against the after-sales rules.
    fields: [complaint, category, claimed_on, tracking]
    call: agents:match_rules
  quick_cases:
    description: Finds similar past cases and says how they were decided.
    fields: [claim]
    call: agents:recall_cases
  quick_review:
    description: Weighs conflicting findings against the risk of a wrong verdict.
    fields: [charged, claims_this_year]
    call: agents:review_risk

tools:
  look_up_rules:
    description: Returns the after-sales rules for a complaint, in the order in which they apply.
    parameters: {type: object, properties: {complaint: {type: string}}, required: [complaint], additionalProperties: false}
    effect: read
    call: agents:look_up_rules
  search_cases:
    description: Returns the past cases whose claims are most like a text, with their verdicts.
    parameters: {type: object, properties: {text: {type: string}}, required: [text], additionalProperties: false}
    effect: read
    call: agents:search_cases

tasks:
  dispute:                       # no playbook, so the planner writes the plan
    description: An after-sales dispute, planned and judged by models.
    goal: Decide who is responsible for the buyer's complaint.
    agents: [order, logistics, rules, cases]
    planner_fields: [complaint]
    conclusions: [buyer, seller, carrier]
    reviewer: review
  quick_dispute:
    description: An after-sales dispute, judged by fixed rules with no model.
    goal: Decide who is responsible for the buyer's complaint.
    conclusions: [buyer, seller, carrier]
    reviewer: quick_review
    playbook:
      - {subtask_id: order, agent_type: quick_order, objective: Check the order.}
      - {subtask_id: logistics, agent_type: quick_logistics, objective: Check the journey.}
      - {subtask_id: rules, agent_type: quick_rules, objective: Match the rules.}
      - {subtask_id: cases, agent_type: quick_cases, objective: Find similar past cases.}
