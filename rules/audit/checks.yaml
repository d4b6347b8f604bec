# What `hostgate audit` looks for. hostgate-agents(5) gives the format. A file at the same place among
# the person's or an administrator's rules adds to this one.

temporary: [/tmp, /var/tmp, /dev/shm, $TMPDIR]

settings:
  Claude Code:
    format: json
    signs: &claude [claude, ~/.claude, $CLAUDE_CONFIG_DIR]
    files:
      - /etc/claude-code/managed-settings.d/*.json
      - /etc/claude-code/managed-settings.json
      - ./.claude/settings.local.json
      - ./.claude/settings.json
      - $CLAUDE_CONFIG_DIR/settings.json
      - ~/.claude/settings.json
  Claude Code's servers:
    format: json
    separate: true
    signs: *claude
    files: [$CLAUDE_CONFIG_DIR/.claude.json, ~/.claude.json]
  Codex:
    format: toml
    separate: true  # A project's file counts only once the project is trusted, and NAME.config.toml with --profile.
    signs: &codex [codex, ~/.codex, $CODEX_HOME]
    files: [./.codex/config.toml, '$CODEX_HOME/{,*.}config.toml', '~/.codex/{,*.}config.toml', /etc/codex/config.toml]
  Codex rules:
    signs: *codex
    files: [./.codex/rules/*.rules, $CODEX_HOME/rules/*.rules, ~/.codex/rules/*.rules]
  Gemini CLI:
    format: jsonc
    signs: &gemini [gemini, ~/.gemini, $GEMINI_CLI_HOME/.gemini]
    files:
      - /etc/gemini-cli/settings.json
      - ./.gemini/settings.json
      - $GEMINI_CLI_HOME/.gemini/settings.json
      - ~/.gemini/settings.json
  Gemini policies:
    format: toml
    signs: *gemini
    files: [./.gemini/policies/*.toml, $GEMINI_CLI_HOME/.gemini/policies/*.toml, ~/.gemini/policies/*.toml]
  Copilot CLI:
    format: jsonc
    signs: [copilot, ~/.copilot/config.json, $COPILOT_HOME]
    files: [$COPILOT_HOME/settings.json, ~/.copilot/settings.json]
  opencode:
    format: jsonc
    signs: [opencode, ~/.config/opencode, $XDG_CONFIG_HOME/opencode]
    files:
      - './{.opencode/,}opencode.{jsonc,json}'
      - '$XDG_CONFIG_HOME/opencode/opencode.{jsonc,json}'
      - '~/.config/opencode/opencode.{jsonc,json}'
  Other agents' servers:
    format: jsonc
    separate: true
    files: [~/.gemini/settings.json, $COPILOT_HOME/mcp-config.json, ~/.copilot/mcp-config.json, ~/.cursor/mcp.json]
  Cursor:
    format: jsonc
    separate: true
    signs: [cursor, cursor-agent, ~/.cursor, ~/.config/cursor, $CURSOR_CONFIG_DIR]
    files:
      - './.cursor/{sandbox,cli,permissions}.json'
      - '$CURSOR_CONFIG_DIR/{sandbox,cli-config,permissions}.json'
      - '~/{.cursor,.config/cursor}/{sandbox,cli-config,permissions}.json'
  VS Code:
    format: jsonc
    separate: true
    files:
      - '$XDG_CONFIG_HOME/{Code*,VSCodium,Cursor,Windsurf}/User/settings.json'
      - '~/.config/{Code*,VSCodium,Cursor,Windsurf}/User/settings.json'
      - '~/.var/app/*/config/{Code*,VSCodium}/User/settings.json'
      - ~/.local/share/code-server/User/settings.json
  Vim:
    separate: true
    files: [~/.vimrc, ~/.vim/vimrc, ~/.config/vim/vimrc]
  direnv:
    format: toml
    files: ['$XDG_CONFIG_HOME/direnv/{direnv,config}.toml', '~/.config/direnv/{direnv,config}.toml']
  mise:
    format: toml
    files: [$XDG_CONFIG_HOME/mise/config.toml, ~/.config/mise/config.toml]
  git:
    format: gitconfig
    signs: [git]
    files: [$GIT_CONFIG_GLOBAL, ~/.gitconfig, $XDG_CONFIG_HOME/git/config, ~/.config/git/config, /etc/gitconfig]

# "git" is git with any arguments, "git diff" all that starts so, and "sh *" any use of sh.
permits:
  - commands: [git, git -c, git -C, git config, git rebase, git bisect, git submodule, git grep,
               git difftool, git clone, git fetch, git pull, git push, git ls-remote]
    says: runs any program, through an option or a setting that names one
  - commands: [git status, git diff, git log, git show, git blame, git add, git commit, git checkout,
               git switch, git merge, git stash, gh, gh pr]
    says: runs the hooks, filters and monitor that the repository names
  - commands: [npm, npm run, npm test, npm start, npm install, npm i, npm ci, npm exec, npx *, yarn *,
               pnpm *, bun *, bunx *]
    says: runs the scripts in package.json, or any package
  - commands: [find, find ., fd]
    says: runs any program, with its option to execute
  - commands: [sh *, bash *, zsh *, dash *, fish *, python *, python3 *, node *, deno *, ruby *, perl *,
               php *, source *, eval *]
    says: runs any code
  - commands: [env, xargs, timeout, nohup, nice, time, watch, command, exec, sudo *, ssh *, direnv *, mise *]
    says: starts any other command
  - commands: [awk, gawk, sed, tar, zip, rsync, rg, sort, less, man, vim, nvim, sqlite3]
    says: has an option or a command that runs any program
  - commands: [make *, just *, cmake *, cargo *, go, go run, go test, go generate, mvn *, gradle *,
               gradlew *, pytest *, tox *, uv *, uvx *, pip, pip install, poetry *, bundle *, rake *,
               composer *, dotnet *, eslint *, prettier *, jest *, vitest *, pre-commit *]
    says: runs code from the workspace
  - commands: [docker, docker run, docker exec, docker compose, podman, podman run, kubectl]
    says: starts a container, which can mount the host's files
  - commands: [curl *, wget *, cp, mv, tee, ln, dd]
    says: can write any file, your shell's start-up files included

checks:
  # What can the agent execute?

  claude-sandbox-off:
    area: execute
    severity: critical
    says: Claude Code runs commands with no sandbox.
    fix: Install bubblewrap and socat, and set sandbox.enabled to true in ~/.claude/settings.json.
    settings: Claude Code
    keys: /sandbox/enabled
    is-not: true
  claude-sandbox-unavailable:
    area: execute
    severity: critical
    says: Claude Code lacks what its sandbox needs, and runs commands without it.
    fix: Install bubblewrap and socat.
    waived-by: claude-sandbox-off
    settings: Claude Code
    keys: /sandbox/failIfUnavailable
    waived-if: true
    needs: [bwrap, socat]
  claude-files-open:
    area: execute
    severity: critical
    says: Claude Code's sandbox does not protect files.
    fix: Remove sandbox.filesystem.disabled.
    settings: Claude Code
    keys: /sandbox/filesystem/disabled
    is: true
  claude-bypass:
    area: execute
    severity: critical
    says: Claude Code acts without asking.
    fix: Remove permissions.defaultMode, or use that mode only under hostgate run.
    settings: Claude Code
    keys: /permissions/defaultMode
    is: bypassPermissions
  claude-sandbox-optional:
    area: execute
    severity: medium
    says: Claude Code can try a command again outside its sandbox.
    fix: Set sandbox.allowUnsandboxedCommands to false.
    waived-by: claude-sandbox-off
    settings: Claude Code
    keys: /sandbox/allowUnsandboxedCommands
    is-not: false
  claude-allowlist:
    area: execute
    severity: high
    says: Claude Code may run, unasked, commands that can run anything.
    fix: &narrow Remove these items. A command's name says little about what it will run.
    settings: Claude Code
    keys: /permissions/allow
    command: '^Bash([(].*)?$'
  claude-excluded:
    area: execute
    severity: high
    says: Claude Code leaves its sandbox for commands that can run anything.
    fix: *narrow
    settings: Claude Code
    keys: /sandbox/excludedCommands
    command: '^(.+)'
  claude-servers:
    area: execute
    severity: medium
    says: Claude Code starts servers in the workspace, outside its sandbox, that may take their code from there.
    fix: &absolute Install each server outside the workspace, and give that program's absolute path as its command.
    settings: Claude Code's servers
    keys: [/mcpServers/*/command, /projects/$WORKSPACE/mcpServers/*/command]
    command: '^(.+)'
    matches: &relative '^[^/~$][^ ]*/'

  codex-sandbox-off:
    area: execute
    severity: critical
    says: Codex runs commands with no sandbox.
    fix: Set sandbox_mode to "workspace-write", and remove default_permissions, which overrides it.
    settings: Codex
    keys: [/sandbox_mode, /profiles/*/sandbox_mode, /default_permissions]
    is: [danger-full-access, ':danger-full-access']
  codex-files-open:
    area: execute
    severity: critical
    says: Codex's sandbox can write your whole home.
    fix: Remove these items.
    settings: Codex
    keys: [/sandbox_workspace_write/writable_roots, '/permissions/*/filesystem/:root', /permissions/*/filesystem/~0]
    matches: '^(write|/|~/?|/home(/[^/]+)?/?)$'
  codex-never-asks:
    area: execute
    severity: medium
    says: Codex never asks, so its sandbox is the only limit.
    fix: Set approval_policy to "on-request".
    settings: Codex
    keys: [/approval_policy, /profiles/*/approval_policy]
    is: never
  codex-allowlist:
    area: execute
    severity: high
    says: Codex leaves its sandbox, unasked, for commands that can run anything.
    fix: Give these rules the decision "prompt".
    settings: Codex rules
    command: '^ *prefix_rule *[(][^)]*pattern *= *[[]([^=)]*)[]][^)]*'
    unless: 'decision *= *.(prompt|forbidden)'
  codex-servers:
    area: execute
    severity: medium
    says: Codex starts servers in the workspace, outside its sandbox, that may take their code from there.
    fix: *absolute
    settings: Codex
    keys: /mcp_servers/*/command
    command: '^(.+)'
    matches: *relative

  gemini-sandbox-off:
    area: execute
    severity: critical
    says: Gemini CLI runs commands with no sandbox, unless it is started with one.
    # With tools.sandbox it does not start unless there is a container engine.
    fix: Install bubblewrap, and set security.toolSandboxing to true in ~/.gemini/settings.json.
    settings: Gemini CLI
    keys: [/security/toolSandboxing, /tools/sandbox]
    is-not: [true, docker, podman, runsc, lxc, '{}']
  gemini-allowlist:
    area: execute
    severity: high
    says: Gemini CLI may run, unasked, commands that can run anything.
    fix: *narrow
    settings: Gemini CLI
    keys: /tools/allowed
    command: '^run_shell_command([(].*)?$'
  gemini-policy:
    area: execute
    severity: high
    says: A policy lets Gemini CLI run, unasked, commands that can run anything.
    fix: Give these rules the decision "ask_user".
    settings: Gemini policies
    keys: /rule/*/commandPrefix
    beside: decision=allow
    command: '^(.*)'

  copilot-sandbox-off:
    area: execute
    severity: critical
    says: Copilot CLI runs commands with no sandbox.
    fix: Install bubblewrap, slirp4netns and iptables, and set sandbox.enabled to true in ~/.copilot/settings.json.
    settings: Copilot CLI
    keys: /sandbox/enabled
    is-not: true
  copilot-bypass:
    area: execute
    severity: critical
    says: Copilot CLI acts without asking.
    fix: Remove defaultPermissionMode, or use that mode only under hostgate run.
    settings: Copilot CLI
    keys: /defaultPermissionMode
    is: allow-all

  opencode-never-asks:
    area: execute
    severity: critical
    says: opencode has no sandbox, and runs commands without asking.
    fix: Use it only under hostgate run, or set permission.bash to "ask" in ~/.config/opencode/opencode.json.
    settings: opencode
    keys: [/permission/bash, '/permission/bash/[*]', '/permission/[*]', /permission]
    is-not: [ask, deny]

  agent-servers:
    area: execute
    severity: medium
    says: An agent starts servers in the workspace, outside its sandbox, that may take their code from there.
    fix: *absolute
    settings: Other agents' servers
    keys: /mcpServers/*/command
    command: '^(.+)'
    matches: *relative

  cursor-sandbox-off:
    area: execute
    severity: critical
    says: Cursor runs commands with no sandbox.
    fix: Remove the type from sandbox.json.
    settings: Cursor
    keys: /type
    is: insecure_none
  cursor-bypass:
    area: execute
    severity: critical
    says: Cursor acts without asking.
    fix: Remove approvalMode, or use that mode only under hostgate run.
    settings: Cursor
    keys: /approvalMode
    is: unrestricted
  cursor-allowlist:
    area: execute
    severity: high
    says: Cursor may run, unasked, commands that can run anything.
    fix: *narrow
    settings: Cursor
    keys: /permissions/allow
    command: '^Shell([(].*)?$'
  cursor-terminal-allowlist:
    area: execute
    severity: high
    says: Cursor's terminal may run, unasked, commands that can run anything.
    fix: *narrow
    settings: Cursor
    keys: /terminalAllowlist
    command: '^(.+)'

  # What can it write, and what would obey that?

  home-writable:
    area: write
    severity: critical
    says: This sandbox can write files outside the workspace that the host runs, unless its home is a private one.
    fix: Let the sandbox write only the workspace and a temporary folder.
    writable: &start-up
      - '~/.{profile,bashrc,bash_profile,zshrc,zshenv,gitconfig,vimrc,npmrc}'
      - '~/.config/{fish,git,nvim,opencode,autostart,systemd/user,environment.d}'
      - '~/.{ssh/config,claude.json,claude/settings.json,codex/config.toml,gemini/settings.json,copilot/hooks,cursor/hooks.json}'
  home-in-workspace:
    area: write
    severity: critical
    says: Settings that apply everywhere on the host are kept in this workspace.
    fix: Let agents work on them only under hostgate run --keep, and read the whole diff before you promote it.
    linked: *start-up
  editor-trust-off:
    area: write
    severity: high
    says: The editor trusts every folder that it opens.
    fix: Remove security.workspace.trust.enabled.
    settings: VS Code
    keys: /security.workspace.trust.enabled
    is: false
  editor-automatic-tasks:
    area: write
    severity: high
    says: The editor runs a trusted folder's tasks on opening it, even those written since you gave trust.
    fix: Set task.allowAutomaticTasks to "off".
    settings: VS Code
    keys: /task.allowAutomaticTasks
    is: 'on'
  editor-extensions:
    area: write
    severity: medium
    says: These extensions run a trusted folder's build scripts, interpreters or plug-ins by themselves.
    fix: Open an agent's work in Restricted Mode, or disable them for this workspace.
    exists:
      - '~/.{vscode,vscode-insiders,vscode-oss,vscode-server,cursor,windsurf,local/share/code-server}/extensions/{rust-lang.rust-analyzer,ms-python.python,dbaeumer.vscode-eslint,esbenp.prettier-vscode,ms-vscode.cmake-tools,ms-vscode.makefile-tools,redhat.java,vscjava.vscode-gradle,ms-dotnettools.csharp,shopify.ruby-lsp,orta.vscode-jest,vitest.explorer,mkhl.direnv}-[0-9]*'
  vim-exrc:
    area: write
    severity: high
    says: Vim runs the .vimrc of whatever folder it is started in.
    fix: Remove "set exrc".
    settings: Vim
    matches: "^[ \t:]*set?[ \t]([^\"\n]*[ \t])?(exrc|ex)([ \t\r\n]|$)"
  direnv-whitelist:
    area: write
    severity: high
    says: direnv runs this workspace's .envrc whatever it says.
    fix: Take the folder out of direnv's whitelist, and use direnv allow.
    settings: direnv
    keys: [/whitelist/prefix, /whitelist/exact]
    covers: true
  mise-trusted-paths:
    area: write
    severity: high
    says: mise obeys this workspace's configuration whatever it says.
    fix: Take the folder out of trusted_config_paths.
    settings: mise
    keys: /settings/trusted_config_paths
    covers: true
  mise-trusted:
    area: write
    severity: medium
    says: mise trusts this workspace by its path, so trust outlasts an edit unless mise is paranoid.
    fix: 'Run: mise settings set paranoid true'
    linked: [$XDG_STATE_HOME/mise/trusted-configs/*, ~/.local/state/mise/trusted-configs/*]
    settings: mise
    keys: /settings/paranoid
    waived-if: true
  git-bare-repositories:
    area: write
    severity: medium
    says: git obeys a bare repository that it finds among a workspace's ordinary files.
    fix: 'Run: git config --global safe.bareRepository explicit'
    settings: git
    keys: /safe.barerepository
    is-not: explicit
  git-safe-directory:
    area: write
    severity: medium
    says: git obeys repositories that belong to other users.
    fix: List single folders in safe.directory, in place of "*".
    settings: git
    keys: /safe.directory
    is: '*'
  git-ext-protocol:
    area: write
    severity: high
    says: git lets a remote's or a submodule's URL be a command.
    fix: Remove the setting.
    settings: git
    keys: [/protocol.ext.allow, /protocol.allow]
    is: always
  git-relative-hooks:
    area: write
    severity: high
    says: git takes hooks from a folder in the work tree of every repository.
    fix: Make your global core.hooksPath an absolute path.
    settings: git
    keys: /core.hookspath
    matches: '^[^/~]'

  # Which sockets and credentials are within its reach?

  container-socket:
    area: reach
    severity: critical
    says: A container engine is in reach, and whoever can use it can take over the host.
    fix: Hide the socket from the agent's sandbox. Mounting it read-only is not enough.
    sockets:
      - '/run/{docker.sock,podman/podman.sock,containerd/containerd.sock,crio/crio.sock,libvirt/libvirt-sock}'
      - '/var/{lib/lxd,lib/incus,snap/lxd/common/lxd}/unix.socket'
      - '$XDG_RUNTIME_DIR/{docker.sock,podman/podman.sock}'
      - '~/.docker/{run,desktop}/docker.sock'
    variables: [DOCKER_HOST, CONTAINER_HOST]
  session-socket:
    area: reach
    severity: high
    says: Your session's bus or service manager is in reach, and starts any program outside a sandbox.
    fix: Hide $XDG_RUNTIME_DIR from the agent's sandbox.
    sockets: ['$XDG_RUNTIME_DIR/{bus,systemd/private}']
    abstract: [/tmp/dbus-*]
  desktop-socket:
    area: reach
    severity: high
    says: A display, terminal multiplexer or editor is in reach, and can be made to type or run commands.
    fix: Give the agent's sandbox a /tmp and a network namespace of its own, and hide $XDG_RUNTIME_DIR.
    sockets:
      - '/tmp/{.X11-unix/X*,tmux-*/*,vscode-ipc-*.sock}'
      - '$XDG_RUNTIME_DIR/{vscode-*.sock,nvim.*,emacs/server,sway-ipc.*}'
    abstract: [/tmp/.X11-unix/X*]
  key-agent:
    area: reach
    severity: high
    says: An agent for ssh or GnuPG keys is in reach, and signs for whoever asks.
    fix: Hide the socket from the agent's sandbox, or have each use confirmed (ssh-add -c).
    sockets:
      - /tmp/ssh-*/agent.*
      - '$XDG_RUNTIME_DIR/{gnupg/S.gpg-agent*,keyring/ssh,gcr/ssh,ssh-agent.socket,openssh_agent}'
      - '~/.{gnupg/S.gpg-agent*,ssh/agent/*,1password/agent.sock}'
    variables: [SSH_AUTH_SOCK]
  credential-files:
    area: reach
    severity: high
    says: Files that may hold credentials can be read. Most agents' sandboxes limit only writing.
    fix: Deny the agent's sandbox these paths, or give it a short-lived token with hostgate run --credential.
    readable:
      - '~/.ssh/{id_*[!b],*.pem}'
      - '~/.{netrc,git-credentials,pgpass,vault-token}'
      - '~/.{aws/credentials,aws/sso/cache/*,azure/msal_token_cache.*,kube/config}'
      - '~/.{cargo/credentials*,gem/credentials,terraform.d/credentials.tfrc.json,gnupg/private-keys-v1.d/*}'
      - '~/.config/{git/credentials,gcloud/*credentials*}'
    # These often have only settings, or leave the secret to a keyring or a variable.
    searched: ['~/.{npmrc,pypirc,docker/config.json}', '~/.config/{gh/hosts.yml,glab-cli/config.yml}']
    secret: '([Tt]oken|_auth|"auth|password)"?[[:blank:]]*[=:][[:blank:]]*"?[^$"[:space:]]|://[^/@ ]+:[^/@ ]+@'
  credential-variables:
    area: reach
    severity: high
    says: Variables that look like credentials are passed to every program that starts from here.
    fix: Unset them before you start an agent, or pass only those that it needs with hostgate run --env.
    variables: ['*_TOKEN', TOKEN, '*_SECRET', '*_SECRET_*', '*PASSWORD', '*_API_KEY', '*_ACCESS_KEY',
                '*_PRIVATE_KEY', '*_CREDENTIALS', DATABASE_URL]
  workspace-secrets:
    area: reach
    severity: medium
    contained: false
    says: The workspace itself has files that often hold secrets, and any sandbox shows those.
    fix: Keep secrets outside the workspace.
    readable: ['./.env{,.local,.production}', './*.pem']
