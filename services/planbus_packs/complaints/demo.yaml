without_model: >-
  Routing, filing and the diagnostics ran in full, with tickets matched by keywords. A help page was quoted where a
  model would write an answer, and IDs were found by pattern.
samples:
  free-shipping: A product question gets a passage from the help pages.
  late-payout: A technical complaint gets its diagnostic's findings.
  card-declined: Another category, and so another diagnostic.
  copied-photos: It only needs its owner.
  unheard-of: No past ticket is like it, so a person routes it.
  vat-invoice: The answer is no, and the help pages say why.
  loose-id: The payout's ID is not written as the pattern expects.
