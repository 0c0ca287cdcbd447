name: meetings
description: Books the nearest free meeting room from one sentence, suggests other times, and invites people.

# Only `meeting` calls it. Set OPENAI_API_KEY, and OPENAI_BASE_URL if the server is not OpenAI's.
models:
  small: {model: "${SMALL_MODEL}", vision: false}

dates: {time_zone: UTC, prefer: future}    # set the office's zone, such as Europe/Paris
chat: {task_type: meeting, turns: 6, greeting: Tell me when you need a room.}

agents:
  # Either of the first two turns words into a request. Code does the rest, so no model picks a room or books one.
  reader:
    description: Reads what the user wants, in any wording.
    fields: [message, history]
    model: small
    prompt: |
      You read requests to a meeting room service, and fill in `output`. Leave out what the user has not said.
      If the last answer asked a question, or offered times, keep the rest of that request.
      Use `book` only if the user wants a room held, `look` if they ask what is free, and `other` for a repeating
      meeting or anything else. In an office, "3 to 4" is 15:00 to 16:00. Conclude with the action.
    output:
      type: object
      required: [action]
      additionalProperties: false
      properties:
        action: {enum: [book, look, list, cancel, invite, other]}
        day: {type: [string, "null"], pattern: '^\d{4}-\d\d-\d\d$'}
        start: &time {type: [string, "null"], pattern: '^([01]\d|2[0-3]):[0-5]\d$'}
        end: *time
        minutes: {type: [integer, "null"], minimum: 1, maximum: 1440, description: "How long, if no end is given"}
        floor: {type: [integer, "null"]}
        seats: {type: [integer, "null"], minimum: 1}
        room: {type: [string, "null"], maxLength: 100}
        equipment: {type: array, items: {enum: [screen, video, whiteboard]}}
        invite: {type: array, maxItems: 50, items: {type: string, maxLength: 200}}
        title: {type: [string, "null"], maxLength: 200}
        booking: {type: [integer, "null"], description: The number of an earlier booking}
  patterns:
    description: Reads the usual English wordings, with no model.
    fields: [message, history]
    call: agents:read

  search:
    description: Lists the free rooms that fit, nearest first.
    fields: [user]
    call: agents:search
    tools: [find_rooms]
  book:
    description: Books the nearest room that is still free.
    fields: [user]
    call: agents:book
    tools: [book_room]
  suggest:
    description: Finds the closest times at which a room is free.
    fields: [user]
    call: agents:suggest
    tools: [find_times]
  manage:
    description: Lists the user's own bookings, and picks out or cancels the one that they mean.
    fields: [user]
    call: agents:manage
    tools: [list_bookings, cancel_booking]
  invite:
    description: Invites people to a booking.
    fields: [user]
    call: agents:invite
    tools: [invite_people]

# Each binds the user from the context, so nobody can book, see or cancel in another's name.
tools:
  find_rooms:
    description: Lists the rooms that are free and fit, nearest first. With no floor, it takes the user's own.
    effect: read
    call: tools:find_rooms
    bind: &user {user: context.user}
    parameters:
      type: object
      required: [start, end]
      properties: &need
        start: &moment {type: string, pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d$'}
        end: *moment
        floor: {type: integer}
        seats: {type: integer, minimum: 1}
        room: {type: string}
        equipment: {type: array, items: {type: string}}
    component: {type: table, title: Free rooms, fields: [room, floor, seats, equipment]}
  find_times:
    description: Lists the closest other times, in office hours, at which a room that fits is free.
    effect: read
    call: tools:find_times
    bind: *user
    parameters: {type: object, required: [start, end, now], properties: {<<: *need, now: *moment}}
    component: {type: table, title: Other times, fields: [start, end, room, floor]}
  book_room:
    description: Books a room. It refuses if the room is taken for any part of the time.
    effect: write
    idempotent: true
    call: tools:book_room
    bind: *user
    parameters:
      type: object
      required: [room, start, end]
      properties: {room: {type: string}, start: *moment, end: *moment, title: {type: string}}
    rehearsal_reply: {booking: 0}
  list_bookings:
    description: Lists the user's bookings that have not ended.
    effect: read
    call: tools:list_bookings
    bind: *user
    parameters: {type: object, required: [now], properties: {now: *moment}}
    component: {type: table, title: Your bookings, fields: [booking, start, end, room, floor, title]}
  cancel_booking:
    description: Cancels one of the user's bookings, and its invitations.
    effect: write
    idempotent: true
    call: tools:cancel_booking
    bind: *user
    parameters: {type: object, required: [booking], properties: {booking: {type: integer}}}
  invite_people:
    description: Invites people by name or address. A name that fits nobody, or several, is given back.
    effect: write
    idempotent: true
    call: tools:invite_people
    bind: *user
    parameters:
      type: object
      required: [booking, names]
      properties: {booking: {type: integer}, names: {type: array, maxItems: 50, items: {type: string}}}
    rehearsal_reply: {invited: [], unclear: {}}

tasks:
  meeting:
    description: A request for a room, read by a model.
    goal: &goal Get the user the nearest free room.
    approval: never              # `each_write` has the user confirm each booking first
    min_confidence: 0            # what is unclear is asked of the user
    playbook:
      - {subtask_id: read, agent_type: reader, objective: Read the request.}
      - &search
        subtask_id: search
        agent_type: search
        objective: Find the free rooms.
        dependencies: [read]
        when: results.read.output.action in ['book', 'look']
      - &book
        subtask_id: book
        agent_type: book
        objective: Book the nearest.
        dependencies: [read, search]
        when: results.read.output.action == 'book' && results.search.conclusion == 'free'
      - &suggest
        subtask_id: suggest
        agent_type: suggest
        objective: Suggest other times.
        dependencies: [search, book]
        when: results.search.conclusion == 'taken' || results.book.conclusion == 'taken'
      - &manage
        subtask_id: manage
        agent_type: manage
        objective: Look after the user's bookings.
        dependencies: [read]
        when: "!(results.read.output.action in ['book', 'look'])"
      - &invite
        subtask_id: invite
        agent_type: invite
        objective: Invite the people.
        dependencies: [read, book, manage]
        when: >-
          has(results.read.output.invite) && size(results.read.output.invite) > 0
          && (results.book.conclusion == 'booked' || results.manage.conclusion == 'found')
  quick_meeting:
    description: A request for a room, read by patterns, with no model.
    goal: *goal
    approval: never
    playbook:
      - {subtask_id: read, agent_type: patterns, objective: Read the request.}
      - *search
      - *book
      - *suggest
      - *manage
      - *invite
