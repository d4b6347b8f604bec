# Puts hostgate's shims first on PATH, keeps them there, and tells of pending changes.
# The file that `hostgate setup` writes sets __hostgate_state, _bin and _data, then reads this.

# Messages name hostgate commands, so a copy that is not installed has to be found too.
contains -- $__hostgate_bin $PATH; or set -gx PATH $PATH $__hostgate_bin

# An agent's login shell reads this too, and is not the person's. In a file, exit ends only that.
test -n "$HOSTGATE_AGENT$__hostgate_marks"; and exit 0

# config.fish and other prompt hooks run later, so this is done again before each command.
function __hostgate_path --on-event fish_preexec
    set -l shims $__hostgate_state/shims
    test "$PATH[1]" = $shims; and return
    set -l others
    for folder in $PATH
        test "$folder" = $shims; or set -a others $folder
    end
    set -gx PATH $shims $others
end

# fish itself keeps $status around event handlers.
function __hostgate_prompt --on-event fish_prompt
    set -l notices $__hostgate_state/notices/*
    if set -q notices[1]
        $__hostgate_bin/hostgate-guard --prompt $__hostgate_state >&2
    end
end

__hostgate_path

if status is-interactive
    source $__hostgate_data/completions/hostgate.fish
    source $__hostgate_data/hooks/shell/line.fish
end
