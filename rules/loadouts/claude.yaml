# Claude Code. The hosts are from code.claude.com/docs/en/network-config. hostgate-agents(5) explains this file.
command: [claude]
chosen-by: [claude]
moved-by: {CLAUDE_CONFIG_DIR: ~/.claude}
hosts: [api.anthropic.com:443, claude.ai:443, platform.claude.com:443]
addresses: [{variable: ANTHROPIC_BASE_URL}]
registries: true
env: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, ANTHROPIC_MODEL, CLAUDE_CODE_OAUTH_TOKEN, CLAUDE_CODE_DISABLE_*, DISABLE_TELEMETRY,
      DISABLE_ERROR_REPORTING]
set:
  DISABLE_AUTOUPDATER: '1'  # Its program is read-only here.
programs: [~/.local/share/claude]
skills-in: ~/.claude/skills
briefing: ~/.claude/rules/hostgate.md
# Hooks and servers stay behind: they name programs and secrets of the host's.
bring:
  instructions: [~/.claude/CLAUDE.md, ~/.claude/rules]
  skills: [~/.claude/skills, ~/.claude/commands, ~/.claude/agents]
  settings:
    - ~/.claude/settings.json#/model
    - ~/.claude/settings.json#/theme
    - ~/.claude/settings.json#/permissions
    - ~/.claude/settings.json#/attribution
  login:
    - ~/.claude/.credentials.json
    - ~/.claude.json#/oauthAccount
    - ~/.claude.json#/primaryApiKey
    - ~/.claude.json#/customApiKeyResponses
    - ~/.claude.json#/hasCompletedOnboarding
