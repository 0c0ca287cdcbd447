without_model: >-
  Reports, the balance, coupons and confirmed changes ran in full, but only set wordings were understood, and the help
  centre was quoted as it is. Free wording, requests of several steps and memory need a model.
  To chat: planbus console ads
samples:
  high-roi: One sentence becomes a report.
  by-line: "The same in Chinese: last month, by product line."
  balance: The balance, in the platform's own terms.
  coupon: Why a coupon did not apply, and not a list of the rules.
  recharge: The help centre says "top up". A synonym finds it.
  new-budget: A write waits until the advertiser confirms it.
  logo: The help centre has no answer, so a person is asked.
  money-losers: A wording that no rule knows.
  stuck-money: A question about the balance that never names it.
  bonus-refund: The model answers from the help centre, and cites it.
  double-budget: The model reads the budget first. The write then waits for confirmation.
