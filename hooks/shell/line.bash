# shellcheck shell=bash disable=SC2016,SC2154
# In a workspace, shows each typed line to hostgate before it runs: see monitor/shim/line.h.
#
# The DEBUG trap is left to its other users. Bash expands PS0 once it has read a whole line. From
# there a subshell sends SIGURG, whose trap runs in the shell itself, takes the line from the
# history, and abandons it by an interrupt if it is refused.

__hostgate_inside='' __hostgate_place='' __hostgate_entry='' __hostgate_restore=''
__hostgate_interrupt='' __hostgate_warned='' __hostgate_number='' __hostgate_count='\!'
# This expands to nothing, but sets _entry, which saves the trap a second subshell.
__hostgate_ps0='${__hostgate_entry:=$(HISTTIMEFORMAT= builtin history 1; builtin kill -URG $$)}'
__hostgate_ps0='${__hostgate_inside:+${__hostgate_inside#${__hostgate_inside/x/'$__hostgate_ps0'}}}'

# Goes by what the folders are, since $PWD may lead through links.
__hostgate_locate() {
	local roots=() root folder=.
	if [[ -r $__hostgate_state/roots && -d $__hostgate_shims ]]; then
		mapfile -d '' -t roots <"$__hostgate_state/roots"
	fi
	[[ $__hostgate_place != "$PWD ${roots[*]}" ]] || return 0
	__hostgate_place="$PWD ${roots[*]}" __hostgate_inside=
	while [[ -d $folder ]]; do
		for root in "${roots[@]}"; do
			[[ $root != /* || ! $folder -ef $root ]] || __hostgate_inside=1
		done
		[[ $__hostgate_inside || $folder -ef $folder/.. ]] && break
		folder+=/..
	done
}

__hostgate_end_line() {
	if [[ -e $__hostgate_state/run/line-$$ ]]; then
		"$__hostgate_bin/hostgate" typed --state "$__hostgate_state" --end $$ >&2 || :
	fi
}

# A line that the person keeps out of the history has to get in, for a moment.
__hostgate_open_history() {
	local name
	for name in HISTCONTROL HISTIGNORE; do
		[[ ${!name-} && ${!name@a} != *r* ]] || continue
		__hostgate_restore+="$name=${!name@Q};"
		printf -v "$name" %s ''
	done
	if [[ ${HISTSIZE-} == 0 && ${HISTSIZE@a} != *r* ]]; then
		__hostgate_restore+='HISTSIZE=0;' HISTSIZE=1
	fi
	__hostgate_number=${__hostgate_count@P}
	# The count is 1 for no line as well as for one.
	[[ $__hostgate_number != 1 ]] || __hostgate_number=0
}

# Sets line, if one has been read, and then keeps or drops it as the person's settings say.
__hostgate_close_history() {
	local restore=$__hostgate_restore entry
	if [[ -o history && $__hostgate_number != "${__hostgate_count@P}" ]]; then
		entry=${__hostgate_entry:-$(HISTTIMEFORMAT='' builtin history 1)}
		line=${entry#*[0-9][ *] }
		entry=${entry%%[ *] "$line"}
	fi
	if [[ $restore && $line ]]; then
		builtin history -d "${entry// /}"
	fi
	eval "$restore"
	if [[ $restore && $line ]]; then
		builtin history -s -- "$line"
	fi
	__hostgate_entry='' __hostgate_restore='' __hostgate_number=${__hostgate_count@P}
}

# For the next prompt only: the other hooks may load what the line has changed, or save the history.
__hostgate_go_first() {
	if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
		# Each element starts with the line's own $?, $_ and PIPESTATUS.
		PROMPT_COMMAND=(__hostgate_after_line "${PROMPT_COMMAND[@]}")
	else
		PROMPT_COMMAND[0]=$'__hostgate_after_line\n'${PROMPT_COMMAND[0]}
	fi
}

__hostgate_step_back() {
	case ${PROMPT_COMMAND[0]-} in
	__hostgate_after_line) PROMPT_COMMAND=("${PROMPT_COMMAND[@]:1}") ;;
	__hostgate_after_line$'\n'*) PROMPT_COMMAND[0]=${PROMPT_COMMAND[0]#*$'\n'} ;;
	esac
}

__hostgate_begin_line() {
	local - line='' name aliases=() verdict=0
	set +e
	__hostgate_step_back
	__hostgate_close_history
	# Pasted lines have no prompt between them.
	__hostgate_end_line
	__hostgate_locate
	[[ $line && $__hostgate_inside ]] || return 0
	for name in "${!BASH_ALIASES[@]}"; do
		aliases+=("$name=${BASH_ALIASES[$name]}")
	done
	HOSTGATE_LINE=$line "$__hostgate_bin/hostgate-guard" --line "$__hostgate_state" bash $$ \
		"${aliases[@]}" >&2 || verdict=$?
	[[ ! -e $__hostgate_state/run/line-$$ ]] || __hostgate_go_first
	if ((verdict == 11 || verdict > 128)); then
		__hostgate_interrupt=$(trap -p INT)
		trap - INT
		builtin kill -INT $$
	fi
}

__hostgate_after_line() {
	local status=$? line=''
	__hostgate_step_back
	[[ ! $__hostgate_restore ]] || __hostgate_close_history
	[[ ! $__hostgate_interrupt ]] || eval "$__hostgate_interrupt"
	__hostgate_entry='' __hostgate_interrupt=''
	__hostgate_end_line
	return "$status"
}

# Comes after the other prompt hooks, since they may set PS0.
__hostgate_await_line() {
	__hostgate_after_line
	__hostgate_locate
	[[ $__hostgate_inside ]] || return 0
	if [[ ! -o history ]] || ! shopt -q promptvars; then
		[[ $__hostgate_warned ]] ||
			echo 'hostgate: typed lines are not seen while history or promptvars is off' >&2
		__hostgate_warned=1
		return 0
	fi
	# It goes last: bash 5.2 cannot run a trap while it reads another substitution.
	PS0=${PS0-}
	PS0=${PS0//"$__hostgate_ps0"/}$__hostgate_ps0
	# The last word of the trap's command becomes $_ again.
	trap '__hostgate_begin_line "$_"' URG
	__hostgate_open_history
	# A comment or a syntax error gets into the history without any PS0.
	[[ ! $__hostgate_restore ]] || __hostgate_go_first
}
