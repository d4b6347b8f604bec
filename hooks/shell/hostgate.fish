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
    set -l state $__hostgate_state
    set -l notices $state/notices/*
    test -d $state/shims; or set -q notices[1]; or return 0
    if not test -x $__hostgate_bin/hostgate-guard
        set -q __hostgate_missed; or echo "hostgate: it is no longer in $__hostgate_bin," \
            "so this shell is not guarded; run: hostgate setup" >&2
        set -g __hostgate_missed 1
        return 0
    end
    if __hostgate_tools_changed; and test -x $__hostgate_bin/hostgate
        $__hostgate_bin/hostgate shims --refresh --state $state 2>/dev/null
        set -g __hostgate_last_path "$PATH"
    end
    set -l watcher down
    test $state/run/daemon.alive -ef $state/run/daemon.lock 2>/dev/null; and set watcher up
    test $watcher = "$__hostgate_last_watcher"; or set -g __hostgate_last_folder ''
    if set -q notices[1]; or test "$PWD" != "$__hostgate_last_folder" -a -e $state/roots
        $__hostgate_bin/hostgate-guard --prompt $state "$__hostgate_last_folder" >&2
    end
    set -g __hostgate_last_folder $PWD
    set -g __hostgate_last_watcher $watcher
end

# Before 3.6, fish's test cannot compare files, and only a new PATH shows.
function __hostgate_tools_changed
    test "$PATH" = "$__hostgate_last_path"; or return 0
    test -e $__hostgate_state/shims.searched; or return 1
    for folder in $PATH
        test $folder = $__hostgate_state/shims; and continue
        test $folder -nt $__hostgate_state/shims.searched 2>/dev/null; and return 0
    end
    return 1
end

__hostgate_path

if status is-interactive
    source $__hostgate_data/completions/hostgate.fish
    source $__hostgate_data/hooks/shell/line.fish
end
