name: listings
description: Compares a product listing with past listings, a brand database and its photos, and says if it is counterfeit.

# Only `listing` calls them. Set OPENAI_API_KEY, and OPENAI_BASE_URL if the server is not OpenAI's.
models:
  small: {model: "${SMALL_MODEL}", vision: false}
  vision: {model: "${VISION_MODEL}"}
  strong: {model: "${STRONG_MODEL}"}

# Each of the three comparisons has its own fields, so that a fair price cannot talk the photos' reader out of a doubt.
agents:
  form:
    description: Checks that the listing can be read, before anything is spent on it.
    fields: [seller_id, title, description, brand, product_code, price, condition, images]
    call: agents:check_form
  history:
    description: Compares the listing with past ones.
    fields: [seller_id, title, description, price]
    model: small
    tools: [similar_listings]
    required_tools: [similar_listings]
    conclusions: [counterfeit, no precedent]
    prompt: |
      You compare a listing with past ones. Conclude counterfeit only if it offers again what was removed as counterfeit:
      the same product, from the same seller or in much the same words, at about the same price. Name that listing.
      That others have faked the same product proves nothing about this one. Otherwise conclude no precedent.
  brand:
    description: Compares the listing's fields with the brand database.
    fields: &written [seller_id, title, description, brand, product_code, price, condition]
    model: small
    tools: [find_brands]
    required_tools: [find_brands]
    conclusions: &verdicts [counterfeit, clear]
    prompt: |
      You compare a listing's fields with the brand database. Search it with the listing's brand and title.
      Signs of a counterfeit: a brand's name in disguise, words that admit a copy, a product that the brand never made,
      or new goods at under 35% of the list price from a seller whom the brand has not authorised.
      These are clear: goods with no protected brand, accessories that only say which brand they fit, and used goods
      at a low price. With one weak sign alone, answer with a confidence under 0.6.
  images:
    description: Looks at the photos for what the brand's own goods would not show.
    fields: [title, brand, images]
    model: vision
    tools: [brand_marks]
    required_tools: [brand_marks]
    conclusions: [counterfeit, nothing amiss]
    prompt: |
      You look at a listing's photos. Get the marks of the brand that it names, or that the photos show.
      Conclude counterfeit if a photo shows a brand's name or logo with a wrong spelling, shape or colour, and say which
      photo and what is wrong. Conclude nothing amiss if the marks agree, cannot be seen, or belong to no known brand.
  risk:
    description: Weighs findings that conflict.
    fields: [seller_id, title, description, brand, product_code, price, condition, images]
    model: strong
    tools: [seller_record, brand_marks]
    required_tools: [seller_record]
    prompt: |
      You are the risk reviewer. Weigh the findings with the photos and the seller's record.
      Fields are easy to copy from a genuine listing, so right fields do not outweigh a wrong mark that you can see.
      Counterfeiters also steal genuine sellers' photos, so a reused photo says little against an authorised seller.
      A wrong verdict can close an honest shop. If the evidence leaves room for doubt, answer with a confidence under 0.6.

  photos:
    description: Looks for the very same photos on listings that were removed.
    fields: [images]
    call: agents:match_photos
    tools: [find_photos]
  history_rules:
    description: Finds a removed listing that has been posted again.
    fields: [seller_id, title, description, price]
    call: agents:match_history
    tools: [similar_listings]
  brand_rules:
    description: Tests the name, the wording, the product code and the price.
    fields: *written
    call: agents:match_brand
    tools: [find_brands]
  risk_rules:
    description: Settles a conflict where the seller's record leaves no doubt.
    fields: [seller_id, title, brand]
    call: agents:review_risk
    tools: [seller_record, find_brands]

# All of them read, so nothing here can take a listing down. `bind` keeps a model from asking about another seller.
tools:
  similar_listings:
    description: Returns the past listings most like a text, with what became of each.
    effect: read
    call: tools:similar_listings
    bind: &seller {seller_id: context.seller_id}
    parameters: &search
      type: object
      required: [text, seller_id]
      properties: {text: {type: string, description: The listing's own words.}, seller_id: {type: [string, integer]}}
  find_brands:
    description: Returns the protected brands that a text names or imitates, with their products and list prices.
    effect: read
    call: tools:find_brands
    bind: *seller
    parameters: *search
  brand_marks:
    description: Describes the logo and labels on a brand's genuine goods.
    effect: read
    call: tools:brand_marks
    parameters: {type: object, required: [brand], properties: {brand: {type: string}}}
  find_photos:
    description: Returns the removed listings that used any of these photos.
    effect: read
    call: tools:find_photos
    parameters:
      type: object
      required: [fingerprints]
      properties: {fingerprints: {type: array, items: {type: string}}}
  seller_record:
    description: Returns the brands that have authorised the seller, and how many of its listings were kept and removed.
    effect: read
    call: tools:seller_record
    bind: *seller
    parameters: {type: object, required: [seller_id], properties: {seller_id: {type: [string, integer]}}}

tasks:
  listing:
    description: A listing's review, in which models read its words and look at its photos.
    goal: &goal Decide whether the listing offers a counterfeit.
    conclusions: *verdicts
    reviewer: risk
    playbook:
      - &form {subtask_id: form, agent_type: form, objective: Check the listing's form.}
      - &history {subtask_id: history, agent_type: history, objective: Compare it with past listings., dependencies: [form]}
      - &brand {subtask_id: brand, agent_type: brand, objective: Compare it with the brand database., dependencies: [form]}
      - &photos
        subtask_id: photos
        agent_type: photos
        objective: Look for its photos on removed listings.
        dependencies: [form]
        when: results.form.output.images > 0
      - {<<: *photos, subtask_id: images, agent_type: images, objective: Look at its photos., timeout_seconds: 180}
  quick_listing:
    description: The same review by rules, with no model. Photos are matched, and not looked at.
    goal: *goal
    conclusions: *verdicts
    reviewer: risk_rules
    playbook:
      - *form
      - {<<: *history, agent_type: history_rules}
      - {<<: *brand, agent_type: brand_rules}
      - *photos
