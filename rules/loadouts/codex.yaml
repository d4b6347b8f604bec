# Codex. The host for logging in is from openai/codex codex-rs/login/src/server.rs. hostgate-agents(5) explains this file.
command: [codex]
chosen-by: [codex]
moved-by: {CODEX_HOME: ~/.codex}
hosts: [api.openai.com:443, chatgpt.com:443, auth.openai.com:443]
addresses:
  - {file: ~/.codex/config.toml, find: '^ *[a-z_]*base_url *= *["'']([^"'']+)'}
registries: true
env: [OPENAI_API_KEY, CODEX_API_KEY]
skills-in: ~/.codex/skills
briefing: ~/.codex/AGENTS.md
bring:
  instructions: [~/.codex/AGENTS.md]
  skills: [~/.codex/skills, ~/.agents/skills, ~/.codex/prompts]
  settings: [~/.codex/config.toml]
  login: [~/.codex/auth.json]
