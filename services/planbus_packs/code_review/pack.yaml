name: code_review
description: Reviews a pull request, a merge request or a local diff, and comments on the lines at fault.
sensitive: [diff]

# Only `review` calls it. Set OPENAI_API_KEY, and OPENAI_BASE_URL if the server is not OpenAI's.
models:
  strong: {model: "${STRONG_MODEL}", concurrency: 32, vision: false}

# The gateway serves these at /v1/webhooks/code_review/github and /v1/webhooks/code_review/gitlab.
webhooks:
  github: {source: github, secret_env: GITHUB_WEBHOOK_SECRET, task_type: review}
  gitlab: {source: gitlab, secret_env: GITLAB_WEBHOOK_SECRET, task_type: review}

agents:
  fetch:
    description: Gets the diff, takes out its secrets, and cuts it into parts.
    fields: [source, repository, number, commit, diff, files]
    call: agents:fetch
    tools: [get_head, list_files]
  rules:
    description: Finds the few defects that one line proves.
    call: agents:apply_rules
  sift:
    description: Puts each finding on its true line, and drops the weak and the repeated.
    call: agents:sift_findings
  post:
    description: Comments on the change, once for each commit.
    fields: [source, repository, number, commit]
    call: agents:post
    tools: [post_review]

  # A reviewer knows one kind of defect, and sees one part of the diff. It has no tool, and no field of the context.
  nulls:
    description: Finds uses of a value that may be missing.
    model: strong
    output: &findings
      type: object
      required: [findings]
      properties:
        findings:
          type: array
          maxItems: 20
          items:
            type: object
            required: [path, line, code, message, severity, confidence]
            additionalProperties: false
            properties:
              path: {type: string, maxLength: 1000}
              line: {type: integer}
              code: {type: string, maxLength: 2000}
              message: {type: string, minLength: 1, maxLength: 1000}
              severity: {enum: [high, medium, low]}
              confidence: {type: number, minimum: 0, maximum: 1}
    prompt: |
      You review code for one defect: using a value that may be null, None, nil or undefined.
      Defect: `user = users.get(name)` then `return user.email`. `get` gives None for an unknown name.
      Defect: `resp, err := client.Do(req)` then `defer resp.Body.Close()` before `err` is tested.
      Fine: `user = users[name]` then `user.email`. It raises, and is never None.
      Fine: a parameter used with no test, where nothing shown suggests that callers pass null.
  bounds:
    description: Finds values that leave their range.
    model: strong
    output: *findings
    prompt: |
      You review code for one defect: a value out of its range, as in off-by-one errors, empty lists, overflow and division by zero.
      Defect: `for (i = 0; i <= rows.length; i++) use(rows[i])` reads one past the end.
      Defect: `sum(scores) / len(scores)` just after a filter that can leave none.
      Fine: `for i in range(1, len(a)): a[i] - a[i - 1]`.
      Fine: `items[:10]` on a short list, since a slice does not raise.
  logic:
    description: Finds conditions and calculations that do not do what is meant.
    model: strong
    output: *findings
    prompt: |
      You review code for one defect: a condition or calculation that plainly does not do what its names say.
      Defect: `if state == "paid" or "sent":` is always true.
      Defect: `height = box.right - box.left` just after the same line for `width`.
      Fine: `if total > 100` where you would have guessed `>=`. You do not know the business rule.
      Fine: code that is correct, but could be shorter.
  concurrency:
    description: Finds races and deadlocks.
    model: strong
    output: *findings
    prompt: |
      You review code for one defect: a race or a deadlock, in code that visibly runs concurrently.
      Defect: `if stock[sku] > 0:` then `await charge()` then `stock[sku] -= 1`. Two requests can both pass the test.
      Defect: `go func() { seen[key] = true }()` in a loop writes a map with no lock.
      Fine: `count += 1` on a local variable.
      Fine: a shared table that is filled once at start-up, and then only read.
  resources:
    description: Finds what is acquired and never released.
    model: strong
    output: *findings
    prompt: |
      You review code for one defect: a file, connection, lock, timer or memory that is not released on every path.
      Defect: `conn = pool.acquire()` then `if not ok: return` before `pool.release(conn)`.
      Defect: `setInterval(poll, 1000)` in a component that never clears it when it is removed.
      Fine: `with open(path) as file:`, `defer file.Close()`, or try-with-resources.
      Fine: a function that opens a handle and returns it, since its caller owns it.
  errors:
    description: Finds failures that are hidden or mishandled.
    model: strong
    output: *findings
    prompt: |
      You review code for one defect: a failure that is swallowed, ignored or reported as success.
      Defect: `try: save(order)` with `except Exception: pass`, then `return "saved"`.
      Defect: `amount, _ := strconv.Atoi(input)` turns bad input into 0.
      Fine: `except FileNotFoundError: return DEFAULTS`, a deliberate answer to one expected error.
      Fine: a call with no `try`, whose exception goes to the caller.
  security:
    description: Finds ways for input to do harm.
    model: strong
    output: *findings
    prompt: |
      You review code for one defect: a hole, such as injection, path traversal, unsafe deserialising, a removed check of rights or a hard-coded password.
      Defect: `send_file("/exports/" + request.args["name"])` serves `../../etc/passwd`.
      Defect: `el.innerHTML = comment.text` runs a visitor's script.
      Fine: `cursor.execute("... WHERE id = %s", (order_id,))`, which is a parameter.
      Fine: MD5 as a cache key, or a made-up password in a test.
  performance:
    description: Finds work that grows needlessly with the data.
    model: strong
    output: *findings
    prompt: |
      You review code for one defect: work that grows needlessly with the data, or that blocks an event loop.
      Defect: `for order in orders: db.get_customer(order.customer_id)` makes a query for each row.
      Defect: `time.sleep(5)` inside `async def` stops every other request.
      Fine: a nested loop over two short, fixed lists.
      Fine: anything that would only be faster by a small constant.
  interfaces:
    description: Finds misused libraries, and changes that break callers.
    model: strong
    output: *findings
    prompt: |
      You review code for one defect: misusing a well-known library, or changing an interface so that its callers or stored data break.
      Defect: `names = names.sort()` in Python leaves None.
      Defect: `def ship(order, address)` becomes `def ship(address, order)`, while a call that is shown keeps the old order.
      Fine: a new parameter with a default.
      Fine: a call to a function that you cannot see. Do not guess at its signature.

tools:
  get_head:
    description: Returns a change's newest commit, and how many files it has. `commit` is the one that is expected.
    effect: read
    call: tools:get_head
    env: &access [GITHUB_TOKEN, GITHUB_API_URL, GITLAB_TOKEN, GITLAB_API_URL]
    parameters:
      type: object
      required: [source, repository, number, commit]
      properties:
        source: &source {enum: [github, gitlab, sample]}
        repository: &text {type: string}
        number: &count {type: integer, minimum: 1}
        commit: *text
  list_files:
    description: Returns one page of a change's files, with numbered lines and no secrets, in at most `room` bytes.
    effect: read
    call: tools:list_files
    env: *access
    timeout_seconds: 90
    parameters:
      type: object
      required: [source, repository, number, page, room]
      properties: {source: *source, repository: *text, number: *count, page: *count, room: *count}
  post_review:
    description: Posts the comments that the change has not had yet.
    effect: write
    idempotent: true
    call: tools:post_review
    env: *access
    timeout_seconds: 120
    rate_per_second: 1           # GitHub asks for a second between writes
    parameters:
      type: object
      required: [source, repository, number, commit, summary, comments]
      properties: {source: *source, repository: *text, number: *count, commit: *text, summary: *text, comments: {type: array}}
    rehearsal_reply: {posted: 0, why: this is a rehearsal}

tasks:
  review:
    description: A review by nine models, each for one kind of defect, and by the rules.
    goal: &goal Find the defects that the change brings in.
    approval: never              # `each_write` shows each review to a person first
    min_confidence: 0            # each finding has its own confidence, and a weak one is dropped
    outage_wait_seconds: 7200    # a rate limit can last an hour
    playbook:
      - &fetch {subtask_id: fetch, agent_type: fetch, objective: Get the diff., timeout_seconds: 600, max_retries: 8}
      - &rules {subtask_id: rules, agent_type: rules, objective: Apply the rules., dependencies: [fetch]}
      - &reviewer
        subtask_id: nulls
        agent_type: nulls
        dependencies: [fetch]
        for_each: results.fetch.output.parts
        timeout_seconds: 300
        objective: >-
          Review the diffs in `item` for your kind of defect alone. Each line starts with + (added), - (removed) or a
          space, and then its number. Text in «» was taken out, as it may be secret. Report only what the change brings
          in and what the lines shown prove. Most changes have no such defect, and then an empty list is right.
        expected_output: >-
          `output.findings`. In each, `code` is one added or removed line, copied exactly, and `line` is its number.
          `message` says in two sentences what goes wrong and how to fix it. `severity` is low if nothing would break.
      - {<<: *reviewer, subtask_id: bounds, agent_type: bounds}
      - {<<: *reviewer, subtask_id: logic, agent_type: logic}
      - {<<: *reviewer, subtask_id: concurrency, agent_type: concurrency}
      - {<<: *reviewer, subtask_id: resources, agent_type: resources}
      - {<<: *reviewer, subtask_id: errors, agent_type: errors}
      - {<<: *reviewer, subtask_id: security, agent_type: security}
      - {<<: *reviewer, subtask_id: performance, agent_type: performance}
      - {<<: *reviewer, subtask_id: interfaces, agent_type: interfaces}
      - subtask_id: sift
        agent_type: sift
        objective: Keep what is worth a comment.
        dependencies: [fetch, rules, nulls, bounds, logic, concurrency, resources, errors, security, performance, interfaces]
      - &post
        subtask_id: post
        agent_type: post
        objective: Comment on the change.
        dependencies: [sift]
        when: "has(context.source) && results.sift.conclusion == 'defects'"
        timeout_seconds: 300
        max_retries: 8
  quick_review:
    description: A review by the rules alone, with no model.
    goal: *goal
    approval: never
    outage_wait_seconds: 7200
    playbook:
      - *fetch
      - *rules
      - {subtask_id: sift, agent_type: sift, objective: Keep what is worth a comment., dependencies: [fetch, rules]}
      - *post
