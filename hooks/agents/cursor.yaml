# Cursor's editor and cursor-agent. Source: cursor.com/docs/hooks. hostgate-agents(5) explains this file.
title: Cursor
programs: [cursor-agent, cursor]
folder: .cursor
file: hooks.json

settings:
  version: 1
  hooks:
    # The matcher is tried on the command line, so no other command waits for an answer.
    beforeShellExecution:
      - {command: '{command}', matcher: hostgate, timeout: 15}
    postToolUse:
      - {command: '{command}', timeout: 15}

input:
  event: /hook_event_name
  session: /conversation_id
  places: [/cwd, /workspace_roots, /tool_input/file_path]
  tool: /tool_name
  call: /tool_use_id
  command: [/command, /tool_input/command]
  subject: [/tool_input/command, /tool_input/file_path]
  milliseconds: /duration

before:
  events: [beforeShellExecution, preToolUse]
  # Cursor may take silence for a refusal and "allow" for the person's consent. It goes on as usual after a failure.
  abstains-by-failing: true
  reply: {permission: deny, agent_message: '{text}', user_message: '{text}'}

after:
  events: [postToolUse]
  reply: {additional_context: '{text}'}
