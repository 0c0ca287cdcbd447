without_model: >-
  Fetching, hiding secrets, sifting and commenting ran in full, but only eight one-line patterns looked for defects.
  The nine reviewers need a model.
samples:
  order-search: A renamed file gains a query, and an image changes.
  payment-key: A key is pasted into the code. It is taken out before anything is recorded.
  refund-fix: A sound fix, with a lock file. It gets no comment.
  old-commit: The same change, at a commit that has since been replaced.
  average-refund: It has two real defects, which no pattern sees and a model should.
