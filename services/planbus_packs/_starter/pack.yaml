name: starter

# Any OpenAI-compatible server: set OPENAI_API_KEY, and OPENAI_BASE_URL if it is not OpenAI's.
models:
  main: {model: "${MODEL}"}

agents:
  limit:
    description: Checks an expense against its category's limit.
    fields: [amount, category]   # all that this agent ever sees of a task's context
    call: agents:check_limit     # a function in agents.py
  purpose:
    description: Judges whether an expense has a business purpose.
    fields: [category, note]
    model: main
    prompt: You review expense claims. Say whether the note gives a plausible business purpose.

tasks:
  expense:                       # a playbook: it runs with no model
    goal: Decide whether to pay the expense.
    conclusions: [pay, decline]
    playbook:
      - {subtask_id: limit, agent_type: limit, objective: Check the amount.}
  reviewed_expense:              # no playbook, so the planner writes the plan
    goal: Decide whether to pay the expense.
    agents: [limit, purpose]
    conclusions: [pay, decline]
