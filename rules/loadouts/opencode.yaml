# opencode, with its own service and the most common providers. hostgate-agents(5) explains this file.
command: [opencode]
chosen-by: [opencode]
moved-by: {XDG_CONFIG_HOME: ~/.config, XDG_DATA_HOME: ~/.local/share}
hosts: [opencode.ai:443, '*.opencode.ai:443', models.dev:443, api.anthropic.com:443, api.openai.com:443, chatgpt.com:443,
        auth.openai.com:443, generativelanguage.googleapis.com:443, openrouter.ai:443]
addresses:
  - {file: ~/.config/opencode/opencode.json, find: &base-url '"baseURL" *: *"([^"]+)"'}
  - {file: ~/.config/opencode/opencode.jsonc, find: *base-url}
registries: true
env: [OPENCODE_API_KEY, OPENCODE_DISABLE_*, ANTHROPIC_API_KEY, OPENAI_API_KEY, GOOGLE_GENERATIVE_AI_API_KEY, OPENROUTER_API_KEY]
set:
  OPENCODE_DISABLE_AUTOUPDATE: '1'  # Its program is read-only here.
skills-in: ~/.config/opencode/skills
briefing: ~/.config/opencode/AGENTS.md
bring:
  instructions: [~/.config/opencode/AGENTS.md]
  skills: [~/.config/opencode/skills, ~/.agents/skills, ~/.config/opencode/commands, ~/.config/opencode/agents]
  settings: [~/.config/opencode/opencode.json, ~/.config/opencode/opencode.jsonc]
  login: [~/.local/share/opencode/auth.json]
