name: complaints
description: Routes a complaint as past tickets were routed, files it, and adds an answer or a diagnosis.

# Only `complaint` calls it. Set OPENAI_API_KEY, and OPENAI_BASE_URL if the server is not OpenAI's.
models:
  small: {model: "${SMALL_MODEL}", vision: false}

# Both match by keywords alone until COMPLAINTS_EMBEDDER names a model, such as sentence-transformers/all-MiniLM-L6-v2.
knowledge:
  past_tickets:
    description: Closed tickets, each with its category as `label`.
    documents: [past_tickets.jsonl]
    embedder: &embedder {local: "${COMPLAINTS_EMBEDDER:-}"}
  product_help:
    description: The help pages.
    documents: [help/]
    embedder: *embedder
    synonyms: {invoice: [receipt, bill], shipping: [postage, delivery]}

agents:
  classify:
    description: Gives the category that the most similar past tickets vote for.
    fields: [complaint]
    call: routing:classify
    knowledge: &past [{base: past_tickets, min_score: 0}]
  triage:
    description: A person picks the category where the vote is unsure.
    fields: [complaint]
    person:
      conclusions: [billing, shipping_setup, account_access, payout_missing, payment_failed, shop_down, abuse, service]
  file:
    description: Files the ticket with the category's owner.
    fields: [complaint]
    call: agents:file
    tools: [get_owner, file_ticket]

  answer:
    description: Answers a product question from the help pages.
    fields: [complaint]
    model: small
    prompt: >-
      You draft a comment for the owner of a support ticket. Answer the customer's question in `output.text`, in at
      most four sentences, from `knowledge` alone. If it does not hold the answer, cite nothing.
    knowledge: &help [{base: product_help, top_k: 3}]
    query: "{{context.complaint}}"
    grounded: false              # the ticket has an owner already, so nothing is handed over; an uncited draft is dropped
    output: {type: object, required: [text], properties: {text: {type: string, maxLength: 2000}}}
  quote:
    description: Quotes the closest passage of the help pages, with no model.
    fields: [complaint]
    call: agents:quote
    knowledge: *help
  diagnose:
    description: Runs the diagnostic tools that fit the complaint.
    fields: [complaint]
    model: small
    prompt: >-
      Call the diagnostic tool that fits the complaint, for each payout, order or address that it names. Never guess
      an ID. If there is none, or a tool does not know it, say in `reason` what to ask the customer for.
    tools: &diagnostics [trace_payout, check_payment, check_domain]
    max_steps: 3
  probe:
    description: Runs the category's diagnostic tool on the IDs in the complaint, with no model.
    fields: [complaint]
    call: agents:probe
    tools: *diagnostics
  comment:
    description: Adds what was found to the ticket.
    call: agents:comment
    tools: [add_comment]

  reclassify:
    description: Classifies a past ticket by all the others.
    fields: [tickets]
    call: routing:reclassify
    knowledge: *past
  choose_threshold:
    description: Finds the confidence below which a person should route.
    fields: [accuracy, routed]
    call: routing:choose_threshold

tools:
  get_owner:
    description: Returns a category's owner, its kind (product, technical or other), and its diagnostic tool.
    effect: read
    call: tools:get_owner
    parameters: {type: object, required: [category], properties: {category: {type: string}}}
  file_ticket:
    description: Opens a ticket.
    effect: write
    idempotent: true
    call: tools:file_ticket
    bind: {complaint: context.complaint}
    parameters:
      type: object
      required: [category, owner, routed_by]
      properties: {category: {type: string}, owner: {type: string}, routed_by: {enum: [vote, person]}}
    rehearsal_reply: {ticket: 0}
  add_comment:
    description: Adds an internal comment to a ticket.
    effect: write
    idempotent: true
    call: tools:add_comment
    parameters: {type: object, required: [ticket, body], properties: {ticket: {type: integer}, body: {type: string}}}

  # A diagnostic has a component, so its reply reaches the ticket as it is, and no model can reword it.
  trace_payout:
    description: Says where a payout to a merchant's bank is, and what holds it.
    examples: [Payout PO-1001 has not reached my bank]
    effect: read
    call: tools:trace_payout
    parameters: {type: object, required: [payout], properties: {payout: {type: string, description: Such as PO-1001}}}
    component: {type: card, title: Payout trace}
  check_payment:
    description: Lists the attempts to pay for an order, and why each failed.
    examples: [My customer cannot pay for order A-1001]
    effect: read
    call: tools:check_payment
    parameters: {type: object, required: [order], properties: {order: {type: string, description: Such as A-1001}}}
    component: {type: table, title: Payment attempts}
  check_domain:
    description: Gives the state of a shop's domain and its certificate.
    examples: [shop.example.com shows a security warning]
    effect: read
    call: tools:check_domain
    parameters: {type: object, required: [domain], properties: {domain: {type: string, description: With no https://}}}
    component: {type: card, title: Domain check}

tasks:
  complaint:
    description: Files a complaint. A model writes the answer, or picks the diagnostic.
    goal: &goal Get the complaint to its owner.
    approval: never
    min_confidence: 0            # the threshold is in triage's `when`
    playbook:
      - &classify {subtask_id: classify, agent_type: classify, objective: Classify the complaint.}
      - &triage
        subtask_id: triage
        agent_type: triage
        objective: Which category is this complaint?
        dependencies: [classify]
        when: results.classify.confidence < 0.7     # `routing_threshold` finds the number for your own tickets
      - &file {subtask_id: file, agent_type: file, objective: File the ticket., dependencies: [classify, triage]}
      - &answer
        subtask_id: answer
        agent_type: answer
        objective: Answer the question.
        dependencies: [file]
        when: results.file.output.kind == 'product'
      - &diagnose
        subtask_id: diagnose
        agent_type: diagnose
        objective: Find out what is wrong.
        dependencies: [file]
        when: results.file.output.kind == 'technical'
      - &comment
        subtask_id: comment
        agent_type: comment
        objective: Comment on the ticket.
        dependencies: [file, answer, diagnose]
        when: results.file.output.kind in ['product', 'technical']
  quick_complaint:
    description: Files a complaint, with no language model.
    goal: *goal
    approval: never
    min_confidence: 0
    playbook: [*classify, *triage, *file, {<<: *answer, agent_type: quote}, {<<: *diagnose, agent_type: probe}, *comment]
  routing_threshold:
    description: Classifies some past tickets again, each by the others, to choose the threshold. It files nothing.
    goal: Choose the threshold.
    min_confidence: 0
    playbook:
      - {subtask_id: ticket, agent_type: reclassify, objective: Classify it., for_each: context.tickets}
      - {subtask_id: choose, agent_type: choose_threshold, objective: Choose the threshold., dependencies: [ticket]}
