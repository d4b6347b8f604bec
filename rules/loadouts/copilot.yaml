# Copilot CLI. The variables are from `copilot help environment`. hostgate-agents(5) explains this file.
command: [copilot]
chosen-by: [copilot]
moved-by: {COPILOT_HOME: ~/.copilot}
hosts: ['*.githubcopilot.com:443', api.github.com:443, github.com:443]
addresses: [{variable: COPILOT_PROVIDER_BASE_URL}]
registries: true
# It would also take GH_TOKEN, which usually allows far more.
env: [COPILOT_GITHUB_TOKEN, COPILOT_MODEL, COPILOT_OFFLINE, COPILOT_PROVIDER_*]
set:
  COPILOT_AUTO_UPDATE: 'false'
skills-in: ~/.copilot/skills
briefing: ~/.copilot/copilot-instructions.md
bring:
  instructions: [~/.copilot/copilot-instructions.md, ~/.copilot/instructions]
  skills: [~/.copilot/skills, ~/.agents/skills, ~/.copilot/agents]
  settings:
    - ~/.copilot/settings.json#/model
    - ~/.copilot/settings.json#/theme
  # The token is here only where there is no keyring.
  login: [~/.copilot/config.json]
