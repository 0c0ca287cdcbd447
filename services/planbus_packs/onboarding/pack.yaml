name: onboarding
description: Reviews a merchant's application, and opens a ticket for a person where the risk rules call for one.
sensitive: [owners, account_number, contact_phone]

# Only `application` calls it. Set OPENAI_API_KEY, and OPENAI_BASE_URL if the server is not OpenAI's.
models:
  small: {model: "${SMALL_MODEL}", concurrency: 32, vision: false}
planner: {model: small}
summarizer: {model: small, prompt: Keep the ID of every rule that is broken or unclear.}

# No agent sees `account_number` or `contact_phone`, and no model sees the owners.
agents:
  credentials:
    description: Checks the company and its permits against the register.
    fields: [merchant_id, legal_name, registration_number, description, products, owners, permits, account_holder, monthly_volume]
    call: agents:check_credentials
    tools: [get_company]
  owner:
    description: Looks for one owner on the watch lists, and behind shops that were closed.
    fields: [owners]
    call: agents:screen_owner
    tools: [screen_person]
  category:
    description: Says which business categories the merchant sells in.
    fields: [description, products]
    model: small
    tools: [list_categories]
    required_tools: [list_categories]
    conclusions: [identified, unclear]
    output:
      type: object
      required: [categories]
      properties: {categories: {type: array, items: {type: string}, maxItems: 20}}
    prompt: |
      You sort a merchant into the platform's business categories. Give the code of every category that one of its
      products belongs to. Judge by what each product is and does, not by what the merchant calls its business:
      a tea that is sold for losing weight is a supplement, and a wine glass is for the home.
      Conclude unclear if a product fits no category, or if you cannot tell what it is.
  keywords:
    description: Finds the categories by their keywords.
    fields: [description, products]
    call: reading:match_categories
    tools: [list_categories]
  rules:
    description: Picks the risk rules that apply, and tests those that are about figures and records.
    call: agents:apply_rules
    tools: [list_categories, list_rules]
  reader:
    description: Reads the application against one risk rule.
    fields: [description, products]
    model: small
    conclusions: [broken, kept, unclear]
    prompt: |
      You check a merchant's own words against the one rule in `item`, and against nothing else.
      Conclude broken only if the description or a product shows it, and quote those words as evidence.
      Conclude kept if nothing there goes against the rule: a merchant need not say that it obeys.
      Conclude unclear if the words could well mean either, and quote them.
  phrases:
    description: Looks for one risk rule's telltale phrases.
    fields: [description, products]
    call: reading:match_phrases
  decide:
    description: Turns the findings into a decision, by fixed rules.
    call: agents:decide
  ticket:
    description: Opens a ticket for manual review.
    fields: [merchant_id]
    call: agents:open_ticket
    tools: [open_ticket]

tools:
  get_company:
    description: Returns a company's entry in the register, with its permits and its shops here, or null.
    effect: read
    call: tools:get_company
    parameters: {type: object, required: [number], properties: {number: {type: string}}}
  screen_person:
    description: Returns the watch lists that name a person, and their shops that were closed.
    effect: read
    call: tools:screen_person
    parameters: {type: object, required: [name, born], properties: {name: {type: string}, born: {type: string}}}
  list_categories:
    description: Returns the business categories, with the code, risk and typical words of each.
    effect: read
    call: tools:list_categories
  list_rules:
    description: Returns the risk rules for some groups, each of which is `all`, a risk or a category's code.
    effect: read
    call: tools:list_rules
    parameters: {type: object, required: [groups], properties: {groups: {type: array, items: {type: string}}}}
  open_ticket:
    description: Opens a ticket for manual review, or brings the merchant's open one up to date.
    effect: write
    idempotent: true
    call: tools:open_ticket
    parameters:
      type: object
      required: [merchant_id, queue, concerns]
      properties: {merchant_id: {type: string}, queue: {type: string}, concerns: {type: array, items: {type: string}}}
    rehearsal_reply: {ticket_id: 0}

tasks:
  application:
    description: A merchant's review, in which a model reads what it sells.
    goal: &goal Decide whether the merchant may open a shop, and say why in words that a risk reviewer can act on.
    conclusions: &conclusions [approve, manual_review, reject, incomplete]
    approval: never              # its one write asks for a person
    min_confidence: 0            # `decide` sends an unsure finding to manual review
    uses: [summarizer, planner]  # the planner words the final answer from the digest, and cannot change the decision
    playbook:
      - &credentials {subtask_id: credentials, agent_type: credentials, objective: Check the credentials.}
      - &owner
        subtask_id: owner
        agent_type: owner
        objective: Screen the owner.
        dependencies: [credentials]
        when: &registered results.credentials.conclusion == 'registered'
        for_each: context.owners
      - &category
        subtask_id: category
        agent_type: category
        objective: Identify the business categories.
        dependencies: [credentials]
        when: *registered
      - &rules
        subtask_id: rules
        agent_type: rules
        objective: Match the risk rules.
        dependencies: [credentials, category]
        when: *registered
      - &read
        subtask_id: read
        agent_type: reader
        objective: Read the application against the rule.
        dependencies: [rules]
        for_each: results.rules.output.to_read
      - &decide {subtask_id: decide, agent_type: decide, objective: Decide., dependencies: [credentials, owner, rules, read]}
      - &ticket
        subtask_id: ticket
        agent_type: ticket
        objective: Ask for a manual review.
        dependencies: [decide]
        when: results.decide.conclusion == 'manual_review'
  quick_application:
    description: The same review with no model. Keywords and phrases stand in for reading.
    goal: *goal
    conclusions: *conclusions
    approval: never
    min_confidence: 0
    playbook:
      - *credentials
      - *owner
      - {<<: *category, agent_type: keywords}
      - *rules
      - {<<: *read, agent_type: phrases}
      - *decide
      - *ticket
