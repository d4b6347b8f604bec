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
