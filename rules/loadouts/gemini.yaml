# Gemini CLI. The host for logging in is from googleapis/google-auth-library-nodejs src/auth/oauth2client.ts.
# hostgate-agents(5) explains this file.
command: [gemini]
chosen-by: [gemini]
hosts:
  - generativelanguage.googleapis.com:443
  - cloudcode-pa.googleapis.com:443
  - www.googleapis.com:443
  - oauth2.googleapis.com:443
addresses: [{variable: GOOGLE_GEMINI_BASE_URL}]
registries: true
env: [GEMINI_API_KEY, GEMINI_MODEL, GOOGLE_CLOUD_PROJECT]
set:
  NO_BROWSER: 'true'  # A browser on the host cannot call back into the sandbox.
skills-in: ~/.gemini/skills
briefing: ~/.gemini/GEMINI.md
# Hooks, servers and its own sandbox stay behind: they name programs and secrets of the host's.
bring:
  instructions: [~/.gemini/GEMINI.md]
  skills: [~/.gemini/skills, ~/.agents/skills, ~/.gemini/commands, ~/.gemini/agents]
  settings:
    - ~/.gemini/settings.json#/security/auth
    - ~/.gemini/settings.json#/security/folderTrust
    - ~/.gemini/settings.json#/general
    - ~/.gemini/settings.json#/model
    - ~/.gemini/settings.json#/privacy
    - ~/.gemini/settings.json#/ui
    - ~/.gemini/settings.json#/experimental
    - ~/.gemini/trustedFolders.json
  login: [~/.gemini/oauth_creds.json, ~/.gemini/google_accounts.json]
