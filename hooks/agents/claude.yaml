# Claude Code. Source: code.claude.com/docs/en/hooks. hostgate-agents(5) explains this file.
title: Claude Code
programs: [claude]
folder: .claude
folder-variable: CLAUDE_CONFIG_DIR
file: settings.json
switch: {files: [./.claude/settings.local.json, ./.claude/settings.json, settings.json], key: /disableAllHooks, 'off': true}
answers: {path: '**/.claude/settings.local.json', key: /permissions/allow/*}

settings:
  hooks:
    PreToolUse: &always
      - matcher: '*'
        hooks: [{type: command, command: '{command}', timeout: 15}]
    PostToolUse: *always
    PostToolUseFailure: *always

input:
  event: /hook_event_name
  # A subagent shares its parent's session, but has heard nothing of what the parent was told.
  session: [/session_id, /agent_id]
  places: [/cwd, /tool_input/file_path, /tool_input/notebook_path]
  tool: /tool_name
  call: /tool_use_id
  command: /tool_input/command
  subject: [/tool_input/command, /tool_input/file_path, /tool_input/notebook_path]
  error: /error
  # Cursor also runs the hooks in Claude Code's settings.
  foreign: /cursor_version

before:
  events: [PreToolUse]
  reply:
    hookSpecificOutput: {hookEventName: '{event}', permissionDecision: deny, permissionDecisionReason: '{text}'}

after:
  events: [PostToolUse, PostToolUseFailure]
  reply:
    hookSpecificOutput: {hookEventName: '{event}', additionalContext: '{text}'}
    systemMessage: '{notice}'
