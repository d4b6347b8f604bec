# Cursor's command-line agent. None of this has been tried with it. hostgate-agents(5) explains this file.
command: [cursor-agent]
chosen-by: [cursor-agent]
hosts: ['*.cursor.sh:443', '*.cursorapi.com:443']
registries: true
env: [CURSOR_API_KEY]
programs: [~/.local/share/cursor-agent]
skills-in: ~/.cursor/skills
bring:
  skills: [~/.cursor/skills]
