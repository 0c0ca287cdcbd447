without_model: >-
  Searching, booking, suggesting and inviting ran in full, but patterns read the requests, and they know only the usual
  English wordings. Any other needs a model.
samples:
  nearest: The nearest room, and the smallest of those.
  same-hour: The same request at the same moment. Each gets a room of its own.
  with-guests: Two people are called Sam, so neither is invited.
  none-free: The only room that is large enough is held then.
  no-time: It asks for what is missing.
  loose-words: No pattern knows these words for the time, the guests or the screen.
  in-chinese: Floor 12, tomorrow from 4 to 5. The answer is in English.
