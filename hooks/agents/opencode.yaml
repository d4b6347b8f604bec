# opencode, which has plugins in place of hooks. The events and replies are those of opencode.js.
# hostgate-agents(5) explains this file.
title: opencode
programs: [opencode]
in-config: true
folder: opencode
file: plugins/hostgate.js
plugin: opencode.js

input:
  event: /event
  session: /sessionID
  places: [/directory, /args/filePath, /args/workdir]
  tool: /tool
  call: /callID
  command: /args/command
  subject: [/args/command, /args/filePath]

before:
  events: [before]
  tools: [bash]
  reply: {deny: '{text}'}

after:
  events: [after]
  reply: {tell: '{text}'}
