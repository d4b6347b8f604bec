# In a workspace, shows each typed line to hostgate before it runs: see monitor/shim/line.h.

typeset -g __hostgate_inside= __hostgate_place=

# Goes by what the folders are, since $PWD may lead through links.
__hostgate_locate() {
	local roots root folder=.
	[[ -r $__hostgate_state/roots && -d $__hostgate_shims ]] && roots=$(<$__hostgate_state/roots)
	[[ $__hostgate_place == "$PWD $roots" ]] && return
	__hostgate_place="$PWD $roots" __hostgate_inside=
	while [[ -d $folder ]]; do
		for root in ${(0)roots}; do
			[[ $root == /* && $folder -ef $root ]] && __hostgate_inside=1
		done
		[[ -n $__hostgate_inside || $folder -ef $folder/.. ]] && break
		folder+=/..
	done
}

__hostgate_end_line() {
	emulate -L zsh
	[[ -e $__hostgate_state/run/line-$$ ]] || return 0
	$__hostgate_bin/hostgate typed --state $__hostgate_state --end $$ >&2
	return 0
}

# The third argument is the whole line, with its aliases expanded.
__hostgate_begin_line() {
	emulate -L zsh
	__hostgate_end_line
	__hostgate_locate
	[[ -n $__hostgate_inside ]] || return 0
	HOSTGATE_LINE=$3 $__hostgate_bin/hostgate-guard --line $__hostgate_state zsh $$ >&2
	local verdict=$?
	if (( verdict == 11 || verdict > 128 )); then
		# No status of this hook cancels the line, but an interrupt does.
		trap - INT
		kill -INT $$
	fi
	return 0
}

add-zsh-hook preexec __hostgate_begin_line
# The other prompt hooks may load what the line has changed.
() {
	emulate -L zsh
	precmd_functions=(__hostgate_end_line ${precmd_functions:#__hostgate_end_line})
}
