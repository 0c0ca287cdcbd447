without_model: >-
  The register, the watch lists, the rules about figures, the decision and the ticket ran in full. Categories and the
  rules about wording were only searched for listed words. Reading them, and the digest of a long review, need a model.
samples:
  pottery: A small maker of low-risk goods.
  tea-house: An application in Chinese, with a valid food permit.
  lapsed-permit: Its food permit ran out three weeks ago.
  supplements: A new company in a high-risk category. Every stricter rule gets a subtask of its own.
  second-try: The company is clean, but its owner has been here before.
  struck-off: The company is no longer on the register.
  half-filled: The form goes back to the merchant.
  miracle-tea: It calls itself a tea shop, and no listed word says otherwise. A model should see what it sells.
