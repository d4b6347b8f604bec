# Copilot CLI, as 1.0.102 behaves. An event with a capital initial has the members of Claude Code's.
# hostgate-agents(5) explains this file.
title: Copilot CLI
programs: [copilot]
folder: .copilot
folder-variable: COPILOT_HOME
file: hooks/hostgate.json
# If hostgate were moved or removed, it could use no tool at all.
blocks-on-failure: true
# In the person's own settings this key has been seen to do nothing.
switch:
  files: [./.github/copilot/settings.local.json, ./.github/copilot/settings.json, ./.claude/settings.local.json, ./.claude/settings.json]
  key: /disableAllHooks
  'off': true

settings:
  version: 1
  hooks:
    PreToolUse: &always
      - {type: command, bash: '{command}', timeoutSec: 15}
    PostToolUse: *always
    PostToolUseFailure: *always

input:
  event: /hook_event_name
  session: /session_id
  places: [/cwd, /tool_input/path]
  tool: /tool_name
  command: /tool_input/command
  subject: [/tool_input/path, /tool_input/command]
  error: /error

before:
  events: [PreToolUse]
  reply: {permissionDecision: deny, permissionDecisionReason: '{text}'}

after:
  events: [PostToolUse, PostToolUseFailure]
  reply: {additionalContext: '{text}'}
