# shellcheck shell=bash disable=SC1091,SC2154
# At each prompt: puts the shims first again, and tells of pending changes. Read by hostgate.sh.

if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
	. "$__hostgate_data/hooks/shell/line.bash"
else
	__hostgate_await_line() { :; }
fi

__hostgate_has_notice() {
	local - failglob=-u files
	shopt -q failglob && failglob=-s
	shopt -u failglob
	set +f
	files=("$__hostgate_state"/notices/*)
	shopt "$failglob" failglob
	[[ -e ${files[0]-} ]]
}

__hostgate_prompt() {
	local status=$?
	__hostgate_path
	# After `hostgate setup --undo`, bash would go on looking for git among the shims.
	[[ -d $__hostgate_shims ]] || hash -r
	if __hostgate_has_notice; then
		__hostgate_tend notice
	else
		__hostgate_tend
	fi
	__hostgate_await_line
	return "$status"
}

# It goes last, after the hooks with which direnv and version managers change PATH.
if [[ ${PROMPT_COMMAND[*]-} != *__hostgate_prompt* ]]; then
	if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
		# A plain assignment by someone else replaces only the first element.
		PROMPT_COMMAND=("${PROMPT_COMMAND[@]-}" __hostgate_prompt)
	else
		PROMPT_COMMAND[0]+=$'\n'__hostgate_prompt
	fi
fi

. "$__hostgate_data/completions/hostgate.bash"
