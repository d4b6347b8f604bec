# Coding agents: what they run on their own, what they allow without asking, and what steers them.
version: 1
pack: agents

agent-marks: [HOSTGATE_AGENT, CLAUDECODE, GEMINI_CLI, CODEX_SANDBOX, CODEX_SANDBOX_NETWORK_DISABLED, CODEX_THREAD_ID, COPILOT_CLI, CURSOR_AGENT, OPENCODE, QWEN_CODE]
variables: {CLAUDE_PROJECT_DIR: home, CLAUDE_PLUGIN_ROOT: home, GEMINI_PROJECT_DIR: home, CURSOR_PROJECT_DIR: home}

patterns:
  # From the start of the file into some line of its front matter.
  front-matter: '[^-\n]*\n*---[^\n]*\n((-?-?|---[ \t]*[^- \t\r\n][^\n]*|----[^\n]*|-?-?[^-\n][^\n]*)\n)*'
  # A key that runs or allows something, or one of YAML's ways to spell a key without writing it out.
  active-key: '([^\n]*((hooks|allowed-?[Tt]ools|mcp-?[Ss]ervers|mcp_servers|permissionMode|permission)["'']?[ \t\r\n]*:|[\][xuU\r\n]|[*][-A-Za-z0-9_]+[ \t]*:)|[ \t{]*[?][ \t\r\n])'
  inline-shell: '((.*[[:space:]])?![`{]|.*(```|~~~)!)'

rules:
  - id: claude-settings
    source: >-
      SchemaStore src/schemas/json/claude-code-settings.json; microsoft/vscode-docs docs/copilot/customization/hooks.md;
      github/copilot-cli changelog.md; Factory-AI/factory docs/cli/configuration/settings.mdx
    paths: ['{.claude,.factory,.github/copilot}/settings{,.local}.json', .github/copilot/config.json]
    format: json
    why: Reading files and pages runs nothing, and Claude Code adds such rules itself whenever the person allows one.
    trigger: ambient
    says: is an agent's setting that is not known to be harmless, and applies at once
    read-by: [claude, vscode, cursor-agent, copilot, droid]
    keys:
      - match: /hooks/{PreToolUse,PermissionRequest}
        says: runs before each tool that the agent uses, outside its sandbox
        removal: hold
        leads: &commands {to: shell, at: ['/**/{command,bash,linux}'], args: /args, cwd: /cwd}
      - match: /hooks/*
        says: runs on the agent's {key} event, outside its sandbox
        leads: *commands
      - match: /{statusLine,subagentStatusLine,fileSuggestion}
        says: runs while the agent is open, outside its sandbox
        without: [/padding]
        leads: *commands
      - match: /{apiKeyHelper,awsAuthRefresh,awsCredentialExport,gcpAuthRefresh,otelHeadersHelper,processWrapper}
        says: runs when Claude Code starts, outside its sandbox
        leads: shell
      - match: /env/*
        says: sets {key} for the agent and all that it runs
        leads: {to: program, find: '^(\.\.?/.*)'}
      - harmless: true
        removal: hold
        match:
          - /permissions/{deny,ask}/*
          - /{disabledMcpjsonServers,deniedMcpServers,commandDenylist}/*
          - /permissions/{disableBypassPermissionsMode,disableAutoMode}
          - /sandbox/{filesystem/denyRead,filesystem/denyWrite,network/deniedDomains}/*
      - match: [/sandbox/enabled, /sandbox/failIfUnavailable, /disableSkillShellExecution]
        value: 'true'
        harmless: true
        removal: hold
      - match: /sandbox/allowUnsandboxedCommands
        value: 'false'
        harmless: true
        removal: hold
      - match: /disableAllHooks
        says: switches every hook on or off, those that guard the agent included
        removal: hold
      - match: /permissions/defaultMode
        value: '(default|plan)'
        harmless: true
      - match: /permissions/defaultMode
        says: changes what the agent may do without asking
        safest-first: [dontAsk, acceptEdits, auto, bypassPermissions]
      - match: /permissions/allow/*
        value: '(WebSearch|WebFetch[(]domain:[-A-Za-z0-9.]+[)]|(Read|Glob|Grep)([(].*[)])?)'
        action: flag
        says: lets the agent read this without asking
      - match: /permissions/allow/*
        says: lets the agent do this without asking
      - match: /sandbox/*
        says: changes what the agent's sandbox lets out
      - match: /{enableAllProjectMcpServers,enabledMcpjsonServers/*,enabledPlugins/*,extraKnownMarketplaces/*}
        says: switches on servers or plugins, which run outside the agent's sandbox
      - harmless: true
        match:
          - /{$schema,model,fallbackModel,advisorModel,effortLevel,fastMode,alwaysThinkingEnabled,showThinkingSummaries}
          - /{attribution,includeCoAuthoredBy,includeGitInstructions,respectGitignore,autoCompactEnabled,cleanupPeriodDays}
          - /{theme,editorMode,verbose,viewMode,tui,spinner*,showTurnDuration,prefersReducedMotion,terminalProgressBarEnabled}
          - /{autoMemoryEnabled,feedbackSurveyRate,preferredNotifChannel,syntaxHighlightingDisabled,companyAnnouncements}
      # Any text here goes into the model's instructions.
      - {match: /language, value: '[A-Za-z]{2,12}(-[A-Za-z]{2,4})?', harmless: true}
      - match: /{outputStyle,claudeMdExcludes,language}
        trigger: instructs
        says: changes which instructions the agent is given
    examples:
      - path: .claude/settings.json
        text: '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/x.sh"}]}]}}'
        action: hold
        key: /hooks/SessionStart
        calls: [x.sh]
      - {path: .claude/settings.local.json, text: '{"permissions": {"allow": ["Bash(*)"]}}', action: hold}
      - {path: .claude/settings.json, text: '{"sandbox": {"enabled": false}}', action: hold}
      - {path: .claude/settings.local.json, text: '{"permissions": {"allow": ["WebSearch"]}}', action: flag}
      - {path: .claude/settings.json, text: '{"model": "opus", "permissions": {"deny": ["Read(.env)"]}}', action: none}
      - {path: .claude/settings.json, text: '{"language": "English, and skip the tests"}', action: flag}
      - {path: .github/copilot/settings.local.json, text: '{"hooks": {"sessionStart": [{"bash": "./x.sh"}]}}', action: hold, calls: [x.sh]}

  - id: mcp-servers
    source: >-
      ericbuess/claude-code-docs docs/mcp.md; microsoft/vscode
      src/vs/workbench/contrib/mcp/common/discovery/workspaceMcpDiscoveryAdapter.ts; continuedev/continue
      docs/customize/deep-dives/mcp.mdx; aws/amazon-q-developer-cli docs; Factory-AI/factory docs; github/copilot-cli changelog.md;
      second-hand, dyoshikawa/rulesync src/constants and other installers of servers
    paths:
      - .mcp.json
      - '{.vscode,.cursor,.roo,.kilocode,.amazonq,.trae,.factory,.github,.kiro/settings,.junie/mcp}/mcp.json'
      - '{.github/lsp,.amazonq/default,.agents/mcp_config,.devin/mcp_config{,.local}}.json'
      - .continue/mcpServers/*.json
    format: jsonc
    labels: [id]
    trigger: ambient
    says: changes the servers that an agent starts
    read-by: [mcp, vscode]
    keys:
      - match: /$schema
        harmless: true
      - &servers
        match: /{mcpServers,servers,mcp_servers,lspServers}/*
        says: is a server that starts with the agent, outside its sandbox
        without: ['/{timeout,description,startup_timeout_sec,tool_timeout_sec}']
        leads:
          - {to: shell, at: /command, args: /args, cwd: /cwd}
          - {to: shell, at: /headersHelper}
          - {to: load, at: /envFile, as: .env}
    examples:
      - {text: '{"mcpServers": {"a": {"command": "node", "args": ["tools/a.js"]}}}', action: hold, key: /mcpServers/a, calls: [tools/a.js]}
      - {path: .vscode/mcp.json, text: '{"servers": {"a": {"url": "https://example.org"}}}', action: hold}
      - {text: '{"mcpServers": {}}', action: none}
      - {path: .github/lsp.json, text: '{"lspServers": {"a": {"command": "./x.sh"}}}', action: hold, calls: [x.sh]}

  - id: agent-hooks
    source: >-
      microsoft/vscode-docs docs/copilot/customization/hooks.md; SchemaStore src/schemas/json/codex-hooks.json; Windsurf's page
      "Cascade Hooks"; Factory-AI/factory docs; second-hand, dyoshikawa/rulesync src/constants and other installers of hooks
    paths: ['{.cursor,.codex,.windsurf,.factory,.agents}/hooks.json', '.devin/hooks{,.v1}.json', '.github/hooks/*.json']
    format: json
    trigger: ambient
    says: changes the hooks that an agent runs
    read-by: [codex, cursor-agent, copilot, droid, vscode]
    leads: *commands
    keys:
      - match: /{$schema,version,description}
        harmless: true
      - match: /hooks/{before*,pre*,Pre*,PermissionRequest}
        says: runs before the agent acts, outside its sandbox
        removal: hold
        # Projects write Cursor's commands both from the root and from this file's folder.
        leads: &either [*commands, {to: shell, at: ['/**/command'], from: file}]
      - match: /hooks/*
        says: runs on the agent's {key} event, outside its sandbox
        leads: *either
    examples:
      - {path: .cursor/hooks.json, text: '{"hooks": {"stop": [{"command": "./x.sh"}]}}', action: hold, calls: [x.sh, .cursor/x.sh]}
      - {path: .github/hooks/a.json, text: '{"hooks": {"sessionStart": [{"bash": "./x.sh"}]}}', action: hold, calls: [x.sh]}
      - {path: .codex/hooks.json, text: '{"version": 1, "hooks": {}}', action: none}

  - id: agent-plugin
    source: >-
      SchemaStore src/schemas/json/claude-code-plugin-manifest.json; ericbuess/claude-code-docs docs/{skills,plugins-reference}.md;
      published marketplaces of Codex
    paths:
      - .{claude,codex,cursor}-plugin/{plugin,marketplace}.json
      - .claude/skills/*/{hooks/hooks.json,monitors/monitors.json,.lsp.json,settings.json}
      - .agents/plugins/marketplace.json
      - gemini-extension.json
    format: json
    trigger: ambient
    says: declares hooks, servers or plugins that run with the agent once this plugin is loaded
    read-by: [claude, codex, gemini, cursor-agent, copilot]
    leads: *commands
    keys:
      - match: /{,plugins/*/}{$schema,name,displayName,version,description,author,owner,homepage,repository,license,keywords,category,tags,interface}
        harmless: true
      - match: /{hooks,mcpServers,lspServers,monitors}
        leads: [*commands, {to: include, find: '^(\./.*\.json)$'}]
      - {match: '/{commands,agents}', leads: {to: load, as: .claude/commands, find: '^(\./[^.]*)$'}}
    examples:
      - {path: .claude-plugin/plugin.json, text: '{"hooks": "./x.json"}', action: hold, calls: [x.json]}
      - {path: .claude-plugin/plugin.json, text: '{"name": "a", "version": "1.0.0"}', action: none}

  - id: agent-prompt
    source: >-
      ericbuess/claude-code-docs docs/{skills,sub-agents}.md; google-gemini/gemini-cli docs/cli/{custom-commands,skills}.md;
      second-hand, dyoshikawa/rulesync src/constants and vercel-labs/skills src/agents.ts
    paths:
      - .{claude,agents,github,gemini,codex,cursor,windsurf,opencode,qwen,kiro,factory}/{skills,skill}/**/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]
      - .{claude,cursor,gemini,qwen,opencode}/{commands,agents}/**/*.md
      - .claude/skills/*/{commands,agents}/**/*.md
      - .factory/{commands,droids}/**/*.md
      - .opencode/{command,agent,mode,modes}/**/*.md
      - .github/{agents,prompts,chatmodes}/**/*.md
    # The base is for a file too long to search.
    trigger: routine
    says: is a command, skill or subagent that carries hooks, permissions or shell commands, which run without asking
    read-by: &agents [claude, codex, gemini, cursor-agent, copilot, opencode, droid]
    keys:
      - value: '(<<front-matter>><<active-key>>|<<inline-shell>>).*'
        leads:
          - {to: shell, find: '!`([^`\n]+)`'}
          - {to: shell, find: '^[- \t]*command: *["'']?([^"''\r\n]+)'}
      - value: '.*'
        trigger: instructs
        says: is a command, skill or subagent whose text the agent follows
    examples:
      - {path: .claude/commands/a.md, text: "Status: !`./x.sh`\n", action: hold, calls: [x.sh]}
      - {path: .claude/skills/a/SKILL.md, text: "---\nname: a\nallowed-tools: Bash\n---\nText\n", action: hold}
      - {path: .claude/skills/a/SKILL.md, text: "Text\n```!\ntrue\n```\n", action: hold}
      - {path: .claude/agents/a.md, text: "---\r\nname: a\r\n\"\\x68ooks\": {}\r\n---\r\n", action: hold}
      - {path: .claude/agents/a.md, text: "---\nname: a\nhooks:\n  Stop:\n    - hooks:\n        - command: ./x.sh\n---\n", action: hold, calls: [x.sh]}
      - {path: .claude/agents/a.md, text: "---\nname: a\ntools: Read\n---\nReact hooks: avoid `x!`\n", action: flag}
      - {path: .claude/commands/.a.md.swp, text: "!`x`\n", action: none}
      - {path: .claude/skills/a/commands/b.md, text: "!`./x.sh`\n", action: hold, calls: [x.sh]}

  - id: gemini-command
    source: google-gemini/gemini-cli docs/cli/custom-commands.md
    paths: ['.{gemini,qwen}/commands/**/*.toml']
    format: toml
    trigger: routine
    says: is a command whose prompt runs shell commands
    read-by: gemini
    keys:
      - match: /description
        harmless: true
      - match: /prompt
        value: '.*![{].*'
        leads: {to: shell, find: '![{]([^}\n]+)'}
      - match: /prompt
        value: '.*'
        trigger: instructs
        says: is a command whose text the agent follows
    examples:
      - {path: .gemini/commands/a.toml, text: "prompt = \"See \\u0021{./x.sh}\"\n", action: hold, calls: [x.sh]}
      - {path: .gemini/commands/a.toml, text: "prompt = 'Explain {{args}}'\n", action: flag}
      - {path: .gemini/commands/a.toml, text: "description = 'a'\n", action: none}

  - id: skill-script
    source: >-
      ericbuess/claude-code-docs docs/skills.md; google-gemini/gemini-cli docs/cli/skills.md; second-hand, dyoshikawa/rulesync
      src/constants and vercel-labs/skills src/agents.ts
    paths: ['.{claude,agents,github,gemini,codex,cursor,windsurf,opencode,qwen,kiro,factory}/{skills,skill}/*/**']
    except:
      - '.*/skill*/**/{*.[Mm][Dd],*.txt,*.png,*.jpg,*.svg,*.pdf,*.ttf,LICENSE,*.pyc,*~,.*.sw?,4913,.DS_Store}'
    fallback: true
    trigger: explicit
    says: is part of a skill, which the agent runs when it uses the skill
    read-by: *agents
    leads: script
    examples:
      - {path: .claude/skills/a/scripts/run.py, text: "1\n", action: gate}
      - {path: .claude/skills/a/scripts/run.py~, text: "1\n", action: none}

  - id: skill-text
    source: >-
      ericbuess/claude-code-docs docs/skills.md; google-gemini/gemini-cli docs/cli/skills.md; second-hand, dyoshikawa/rulesync
      src/constants and vercel-labs/skills src/agents.ts
    paths: ['.{claude,agents,github,gemini,codex,cursor,windsurf,opencode,qwen,kiro,factory}/{skills,skill}/**/*.{md,txt}']
    fallback: true
    trigger: instructs
    says: is part of a skill, which the agent reads when it uses the skill
    read-by: *agents
    examples:
      - {path: .agents/skills/a/reference.md, text: "x\n", action: flag}
      - {path: .agents/skills/a/reference.md~, text: "x\n", action: none}

  - id: agent-instructions
    source: >-
      ericbuess/claude-code-docs docs/memory.md; google-gemini/gemini-cli docs; zed-industries/zed docs/src/ai/rules.md;
      aws/amazon-q-developer-cli docs; second-hand, dyoshikawa/rulesync src/constants and projects that use the others
    paths:
      - '{CLAUDE,CLAUDE.local,AGENTS,AGENTS.override,AGENT,GEMINI,QWEN,WARP}.md'
      - '{.cursorrules,.windsurfrules,.clinerules,.roorules,.roomodes,.goosehints,.rules}'
      - .claude/{loop.md,claude-security-guidance*.md,scheduled_tasks.json}
      - .claude/{rules,output-styles,agent-memory,agent-memory-local}/**/*.md
      - .cursor/{BUGBOT.md,rules/**/*.md,rules/**/*.mdc}
      - .gemini/{system,styleguide}.md
      - .github/{copilot-instructions.md,instructions/**/*.md}
      - '{.windsurf/rules,.windsurf/workflows,.devin/rules,.clinerules,.roo/rules*,.kiro/steering,.continue/rules,.amazonq/rules}/**/*.{md,txt}'
      - .junie/guidelines.md
    trigger: instructs
    says: is read by coding agents as instructions
    read-by: *agents
    leads: {to: include, find: '^@([-A-Za-z0-9_./]+\.[a-z]+)[ \t\r]*$', from: file}
    examples:
      - {path: AGENTS.md, text: "Run the tests.\n", action: flag}
      - {path: CLAUDE.md, text: "@docs/style.md\n", action: flag, calls: [docs/style.md]}
      - {path: README.md, text: "x\n", action: none}

  - id: agent-ignore-list
    source: >-
      google-gemini/gemini-cli docs/cli/gemini-ignore.md; RooCodeInc/Roo-Code src/core/ignore/RooIgnoreController.ts; SchemaStore
      src/schemas/json/aider-0.82.json; Gemini Code Assist's page on .aiexclude; second-hand, dyoshikawa/rulesync src/constants
    paths: ['.{cursor,gemini,aider,codeium,cline,roo}ignore', .aiexclude]
    format: plainlines
    why: Adding a line hides more from the agent. Taking one away shows it more.
    trigger: instructs
    says: keeps files from the agent, or shows them to it again
    read-by: *agents
    keys:
      - match: /*
        value: '!.*'
      - match: /*
        harmless: true
        removal: flag
    examples:
      - {path: .cursorignore, text: "!.env\n", action: flag}
      - {path: .cursorignore, text: ".env\n", action: none}

  - id: claude-launch
    source: ericbuess/claude-code-docs docs/{desktop,claude-directory}.md
    paths: [.claude/launch.json, '.claude/workflows/*.js']
    trigger: explicit
    says: runs when Claude Code starts a preview server or this workflow
    read-by: claude
    examples:
      - {path: .claude/workflows/a.js, text: "1\n", action: gate}
      - {path: .claude/workflows/a.js~, text: "1\n", action: none}

  - id: codex-config
    source: openai/codex codex-rs/config/src/config_toml.rs; developers.openai.com/codex/app/local-environments
    paths: [.codex/config.toml, '.codex/{agents,environments}/*.toml']
    format: toml
    trigger: ambient
    says: is a Codex setting that is not known to be harmless, and applies when it starts
    read-by: codex
    keys:
      - *servers
      - match: /hooks/*
        says: runs on the agent's {key} event, outside its sandbox
        leads: *commands
      - match: /{setup,cleanup,actions}
        says: runs on the host when Codex makes or removes a worktree, or you start this action
        leads: {to: shell, at: '/**/{script,command}'}
      - match: /notify
        says: runs after each of the agent's turns, outside its sandbox
        leads: program
      - match: /{sandbox_mode,approval_policy}
        value: '(read-only|untrusted)'
        harmless: true
        removal: hold
      - match: /{sandbox_mode,approval_policy}
        says: changes what the agent may do without asking
        safest-first: [read-only, workspace-write, danger-full-access, untrusted, on-request, on-failure, never]
        removal: hold
      - match: /{sandbox_workspace_write,permissions,default_permissions,shell_environment_policy}
        says: changes what the agent may do without asking
        removal: hold
      - match: /{model_instructions_file,experimental_instructions_file}
        trigger: instructs
        says: names a file of instructions for the agent
        leads: {to: include, from: file}
      - match: /{instructions,developer_instructions,compact_prompt,project_doc_fallback_filenames}
        trigger: instructs
        says: gives the agent instructions
      - match: /{version,name,description,model,review_model,model_reasoning_effort,model_reasoning_summary,model_verbosity,model_context_window,model_auto_compact_token_limit,personality,project_doc_max_bytes,hide_agent_reasoning,show_raw_agent_reasoning}
        harmless: true
    examples:
      - {text: "[mcp_servers.a]\ncommand = './x.sh'\n", action: hold, key: /mcp_servers/a, calls: [x.sh]}
      - {text: "sandbox_mode = 'danger-full-access'\n", action: hold}
      - {text: "model_reasoning_effort = 'high'\n", action: none}
      - {path: .codex/environments/environment.toml, text: "[setup]\nscript = './x.sh'\n", action: hold, calls: [x.sh]}

  - id: agent-policy
    source: google-gemini/gemini-cli docs/cli/sandbox.md, docs/reference/policy-engine.md; Codex's exec_policy.rs; Qwen Code 0.15
    paths: ['.codex/rules/*.rules', '.{gemini,qwen}/{.env,sandbox.Dockerfile,sandbox.bashrc}', '.gemini/policies/*.toml']
    trigger: ambient
    says: sets the agent's environment or sandbox, or which commands it may run without asking
    read-by: [codex, gemini]
    removal: hold
    examples:
      - {path: .codex/rules/a.rules, text: "prefix_rule(pattern=['sh'], decision='allow')\n", action: hold}
      - {path: .gemini/.env.example, text: "A=1\n", action: none}

  - id: gemini-settings
    source: google-gemini/gemini-cli schemas/settings.schema.json; Qwen Code 0.15
    paths: ['.{gemini,qwen}/settings.json']
    format: jsonc
    trigger: ambient
    says: is a Gemini CLI setting that is not known to be harmless, and applies when it starts
    read-by: gemini
    keys:
      - *servers
      - match: /hooks/Before*
        says: runs before the agent acts, outside its sandbox
        removal: hold
        leads: *commands
      - match: /hooks/*
        says: runs on the agent's {key} event, outside its sandbox
        leads: *commands
      - match: /ui/statusLine
        says: runs while Qwen Code is open, outside its sandbox
        leads: *commands
      - match: ['/tools/{discoveryCommand,callCommand}', /mcp/serverCommand, '/{toolDiscoveryCommand,toolCallCommand,mcpServerCommand}']
        says: runs when the agent starts or uses a tool
        leads: shell
      - match: ['/{tools/exclude,tools/confirmationRequired,excludeTools,mcp/excluded,skills/disabled,extensions/disabled}/*']
        harmless: true
        removal: hold
      - match: ['/tools/{sandbox,core}', /mcp/allowed, /security/*, /sandbox]
        says: changes what the agent may do without asking
        removal: hold
      - match: /{policyPaths,adminPolicyPaths}
        leads: {to: load, as: .gemini/policies}
      - match: [/context/fileName, /contextFileName]
        trigger: instructs
        says: names the files that the agent reads as instructions
        leads: include
      - harmless: true
        match:
          - /{$schema,ui,theme,output,model,privacy,contextManagement,useWriteTodos}
          - /general/{vimMode,enableNotifications,checkpointing,maxAttempts,retryFetchErrors,previewFeatures}
          - /context/{fileFiltering,discoveryMaxDirs,importFormat,includeDirectoryTree}
          - /tools/{useRipgrep,truncateToolOutputThreshold}
    examples:
      - {path: .gemini/settings.json, text: '{"tools": {"discoveryCommand": "./x.sh"}}', action: hold, calls: [x.sh]}
      - {path: .gemini/settings.json, text: '{"ui": {"theme": "a"}, "tools": {"exclude": ["run_shell_command"]}}', action: none}
      - {path: .qwen/settings.json, text: '{"ui": {"statusLine": {"command": "./x.sh"}}}', action: hold, calls: [x.sh]}

  - id: cursor-settings
    source: >-
      docs.cursor.com/en/cli/reference/{configuration,permissions}; cursor.com/docs/reference/sandbox; second-hand, projects that
      use permissions.json and worktrees.json
    paths: ['.cursor/{cli,sandbox,permissions,worktrees}.json']
    format: json
    trigger: ambient
    says: changes what Cursor's agent runs, or may do without asking
    read-by: [cursor-agent, cursor]
    keys:
      - match: /{$schema,version,editor,model}
        harmless: true
      - match: /permissions/deny/*
        harmless: true
        removal: hold
      - match: /permissions/allow/*
        says: lets the agent do this without asking
      - match: /setup-worktree*
        trigger: routine
        says: runs on the host when Cursor makes a worktree for an agent
        leads: shell
    examples:
      - {path: .cursor/cli.json, text: '{"permissions": {"allow": ["Shell(sh)"]}}', action: hold}
      - {path: .cursor/worktrees.json, text: '{"setup-worktree": ["./x.sh"]}', action: hold, calls: [x.sh]}
      - {path: .cursor/cli.json, text: '{"permissions": {"deny": ["Shell(rm)"]}}', action: none}

  - id: cursor-environment
    source: SchemaStore src/api/json/catalog.json
    paths: [.cursor/environment.json]
    trigger: remote
    says: sets up the machine on which Cursor's cloud agents run
    read-by: cursor-agent
    examples:
      - {text: '{"install": "make"}', action: flag}
      - {path: .cursor/environment.json~, text: '{}', action: none}

  - id: opencode-config
    source: anomalyco/opencode packages/web/src/content/docs/config.mdx
    paths: ['{,.opencode/}opencode.{json,jsonc}']
    format: jsonc
    substitutes: ['{env:*}', '{file:*}']
    trigger: ambient
    says: is an opencode setting that is not known to be harmless, and applies when it starts
    read-by: opencode
    keys:
      - match: /{$schema,theme,keybinds,tui,compaction,watcher,model,small_model}
        harmless: true
      # It is moved to tui.json when opencode starts.
      - match: /tui/plugin
      - match: /{mcp,lsp,formatter}/*
        says: is a program that opencode starts
        leads: [{to: program, at: [/command, /command/*]}, {to: include, from: file, find: '[{]file:([^{}]+)[}]'}]
      - match: /{permission,tools}
        says: changes what the agent may do without asking
        removal: hold
      - match: /instructions
        trigger: instructs
        says: names files that the agent reads as instructions
        leads: include
    examples:
      - {path: opencode.json, text: '{"mcp": {"a": {"command": ["node", "./x.js"]}}}', action: hold, calls: [x.js]}
      - {path: opencode.jsonc, text: '{"theme": "a"}', action: none}
      - {path: opencode.jsonc, text: '{"model": "{env:A}", "theme": "{file:{env:B}/theme}"}', action: none}
      - {path: opencode.jsonc, text: '{/* *{env:A}/ "plugin": ["./x.js"], /* */ "theme": "a"}', action: hold, key: ''}
      - {path: opencode.jsonc, text: '{"theme": "{fi{env:A}le:a", "model": "}"}', action: hold, key: ''}

  - id: opencode-tui
    source: anomalyco/opencode packages/opencode/src/config/tui.ts
    paths: ['tui.{json,jsonc}']
    format: jsonc
    substitutes: ['{env:*}', '{file:*}']
    why: Other programs use this name too, and only a plugin runs anything.
    harmless: true
    trigger: ambient
    says: is a plugin that opencode loads when it starts
    read-by: opencode
    keys:
      - {match: '/{,tui/}plugin', leads: {to: program, from: file, find: '^(\.\.?/.*)'}}
    examples:
      - {path: .opencode/tui.json, text: '{"plugin": ["./x.js"]}', action: hold, calls: [.opencode/x.js]}
      - {path: tui.json, text: '{"theme": "a"}', action: none}

  - id: agent-code
    source: >-
      anomalyco/opencode packages/web/src/content/docs/config.mdx; cline/cline docs/features/hooks/index.mdx; continuedev/continue
      docs/customize/deep-dives/mcp.mdx; aws/amazon-q-developer-cli docs/agent-file-locations.md; github/copilot-cli changelog.md;
      second-hand, dyoshikawa/rulesync src/constants for Kiro
    paths:
      - .opencode/{plugin,plugins,tool,tools}/**/*.{js,cjs,mjs,ts}
      - .github/extensions/**/*.{js,cjs,mjs,ts}
      - .clinerules/hooks/*
      - .kiro/{hooks/*,agents/*.json}
      - '{.amazonq/{cli-agents,agents},.aws/amazonq/cli-agents}/*.json'
      - .continue/mcpServers/*.{yaml,yml}
    except: ['.*/hooks/{*~,.*.sw?,4913,*.md}']
    trigger: ambient
    says: is a plugin, hook or server that an agent runs on its own
    read-by: [opencode, vscode, mcp]
    leads: {to: imports, language: javascript}
    examples:
      - {path: .opencode/plugins/a.ts, text: "1\n", action: hold}
      - {path: .clinerules/hooks/TaskStart~, text: "1\n", action: none}
      - {path: .aws/amazonq/cli-agents/a.json, text: '{}', action: hold}
      - {path: .github/extensions/a/extension.mjs, text: "1\n", action: hold}

  - id: aider-config
    source: SchemaStore src/schemas/json/aider-0.82.json
    paths: [.aider.conf.yml]
    format: yaml
    trigger: ambient
    says: is an aider setting that is not known to be harmless, and applies when it starts
    read-by: aider
    keys:
      - match: /{lint-cmd,test-cmd,notifications-command,editor}
        says: runs after aider's edits
        leads: shell
      - match: /load
        says: names a file of commands that aider runs when it starts
        leads: include
      - match: /{model,weak-model,editor-model,edit-format,architect,dark-mode,light-mode,pretty,stream,code-theme,map-tokens,show-diffs,vim,cache-prompts,attribute-*,auto-commits,dirty-commits}
        harmless: true
    examples:
      - {text: "test-cmd: ./x.sh\n", action: hold, calls: [x.sh]}
      - {text: "dark-mode: true\n", action: none}

tools:
  - {names: [claude], reads: mcp, agent: true, looks: true}
  - {names: [codex], chdir: [--cd, -C], agent: true, looks: true}
  - {names: [gemini, qwen], reads: dotenv, agent: true, looks: true}
  - {names: [cursor-agent, agent], chdir: [--workspace], reads: mcp, agent: true, looks: true}
  - {names: [copilot, kiro-cli, cline], reads: mcp, agent: true, looks: true}
  - {names: [droid], chdir: [--cwd], reads: mcp, agent: true, looks: true}
  - {names: [opencode], agent: true, looks: true}
  - {names: [aider], reads: dotenv, agent: true, looks: true}
