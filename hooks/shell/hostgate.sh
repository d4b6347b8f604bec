# shellcheck shell=sh disable=SC1091,SC2154
# Puts hostgate's shims first on PATH in any POSIX shell, and loads the rest for bash and zsh.
# The file that `hostgate setup` writes sets __hostgate_state, _bin and _data, then reads this.

__hostgate_shims=$__hostgate_state/shims

__hostgate_path() {
	case ${PATH-}: in "$__hostgate_shims":*) return 0 ;; esac
	set -- "${PATH:+:$PATH}:"
	while [ "${1#*:"$__hostgate_shims":}" != "$1" ]; do
		set -- "${1%%:"$__hostgate_shims":*}:${1#*:"$__hostgate_shims":}"
	done
	export PATH="$__hostgate_shims${1%:}"
}

__hostgate_last_path='' __hostgate_last_folder='' __hostgate_last_watcher='' __hostgate_missed=''

# Whether a tool may have come or gone since the shims were made. For bash and zsh.
# shellcheck disable=SC3013
__hostgate_tools_changed() {
	[ "$PATH" = "$__hostgate_last_path" ] || return 0
	[ -e "$__hostgate_state/shims.searched" ] || return 1
	set -- "${PATH#"$__hostgate_shims":}:"
	while [ -n "$1" ]; do
		[ ! "${1%%:*}" -nt "$__hostgate_state/shims.searched" ] || return 0
		set -- "${1#*:}"
	done
	return 1
}

# At each prompt, with an argument if there is a notice. It starts a process only for that, or when
# the tools, the current folder or the watcher have changed.
# shellcheck disable=SC3013
__hostgate_tend() {
	[ -d "$__hostgate_shims" ] || [ $# != 0 ] || return 0
	if [ ! -x "$__hostgate_bin/hostgate-guard" ]; then
		[ -n "$__hostgate_missed" ] || echo "hostgate: it is no longer in $__hostgate_bin," \
			"so this shell is not guarded; run: hostgate setup" >&2
		__hostgate_missed=1
		return 0
	fi
	if __hostgate_tools_changed; then
		"$__hostgate_bin/hostgate" shims --refresh --state "$__hostgate_state" 2>/dev/null || :
		__hostgate_last_path=$PATH
		hash -r
	fi
	set -- "${1-}" down
	if [ "$__hostgate_state/run/daemon.alive" -ef "$__hostgate_state/run/daemon.lock" ]; then
		set -- "$1" up
	fi
	[ "$2" = "$__hostgate_last_watcher" ] || __hostgate_last_folder=
	if [ -n "$1" ] || { [ "$PWD" != "$__hostgate_last_folder" ] && [ -e "$__hostgate_state/roots" ]; }; then
		"$__hostgate_bin/hostgate-guard" --prompt "$__hostgate_state" "$__hostgate_last_folder" >&2
	fi
	__hostgate_last_folder=$PWD __hostgate_last_watcher=$2
}

# Messages name hostgate commands, so a copy that is not installed has to be found too.
case :$PATH: in
*:"$__hostgate_bin":*) ;;
*) PATH=$PATH:$__hostgate_bin ;;
esac

# An agent's login shell reads this too, and is not the person's. _marks has the other marks.
[ -z "${HOSTGATE_AGENT-}${__hostgate_marks-}" ] || return 0
__hostgate_path

case $- in
*i*)
	if [ -n "${ZSH_VERSION-}" ]; then
		. "$__hostgate_data/hooks/shell/hostgate.zsh"
	elif [ -n "${BASH_VERSION-}" ]; then
		. "$__hostgate_data/hooks/shell/hostgate.bash"
	fi
	;;
esac
