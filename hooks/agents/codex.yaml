# Codex. Source: openai/codex codex-rs/hooks/schema/generated. hostgate-agents(5) explains this file.
title: Codex
programs: [codex]
folder: .codex
folder-variable: CODEX_HOME
file: hooks.json
advice: Codex skips a new hook until you trust it. Do that there, with /hooks.
switch: {files: [./.codex/config.toml, config.toml], key: /features/hooks, 'off': false}
trust: {file: config.toml, key: [hooks, state, '{file}:post_tool_use:{place}:0', trusted_hash]}

settings:
  hooks:
    PreToolUse: &always
      - hooks: [{type: command, command: '{command}', timeout: 15}]
    PostToolUse: *always

input:
  event: /hook_event_name
  session: [/session_id, /agent_id]
  places: /cwd
  tool: /tool_name
  call: /tool_use_id
  command: /tool_input/command
  subject: /tool_input/command

before:
  events: [PreToolUse]
  # apply_patch has its patch in the same member.
  tools: [Bash]
  reply:
    hookSpecificOutput: {hookEventName: '{event}', permissionDecision: deny, permissionDecisionReason: '{text}'}

after:
  events: [PostToolUse]
  reply:
    hookSpecificOutput: {hookEventName: '{event}', additionalContext: '{text}'}
