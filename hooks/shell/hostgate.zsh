# At each prompt: puts the shims first again, and tells of pending changes. Read by hostgate.sh.

# zsh itself keeps $? around these hooks.
__hostgate_prompt() {
	emulate -L zsh
	local -a notices
	notices=($__hostgate_state/notices/*(NY1))
	__hostgate_path
	__hostgate_tend $notices
	return 0
}

# This waits for the first prompt, since compinit may come later in .zshrc.
__hostgate_complete() {
	emulate -L zsh
	add-zsh-hook -d precmd __hostgate_complete
	(( $+functions[compdef] )) || return 0
	autoload -Uz $__hostgate_data/completions/_hostgate
	compdef _hostgate hostgate
}

autoload -Uz add-zsh-hook
add-zsh-hook precmd __hostgate_complete
add-zsh-hook precmd __hostgate_prompt
# Another prompt hook may change PATH after ours.
add-zsh-hook preexec __hostgate_path

. "$__hostgate_data/hooks/shell/line.zsh"
