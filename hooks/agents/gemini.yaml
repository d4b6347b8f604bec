# Gemini CLI. Source: google-gemini/gemini-cli docs/hooks/reference.md. hostgate-agents(5) explains this file.
title: Gemini CLI
programs: [gemini]
home-variable: GEMINI_CLI_HOME
folder: .gemini
file: settings.json
switch: {files: [./.gemini/settings.json, settings.json], key: /hooksConfig/enabled, 'off': false}
answers: {path: '**/.gemini/policies/auto-saved.toml', key: ''}

settings:
  hooks:
    BeforeTool: &always
      - hooks: [{name: hostgate, type: command, command: '{command}', timeout: 15000}]
    AfterTool: *always

input:
  event: /hook_event_name
  session: /session_id
  places: [/cwd, /tool_input/file_path, /tool_input/dir_path]
  tool: /tool_name
  command: /tool_input/command
  subject: [/tool_input/command, /tool_input/file_path]

before:
  events: [BeforeTool]
  reply: {decision: deny, reason: '{text}'}

after:
  events: [AfterTool]
  reply:
    hookSpecificOutput: {hookEventName: '{event}', additionalContext: '{text}'}
    systemMessage: '{notice}'
