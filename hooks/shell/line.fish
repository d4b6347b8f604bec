# In a workspace, shows each typed line to hostgate before it runs: see monitor/shim/line.h.
#
# No event handler can cancel a line, so this is bound to Enter, ahead of what was bound there.

function __hostgate_is_inside
    test -r $__hostgate_state/roots -a -d $__hostgate_state/shims; or return
    set -l roots (string split0 <$__hostgate_state/roots | string match '/*')
    set -l folder (pwd -P)
    while test -n "$folder"
        contains -- $folder $roots; and return
        # A bind mount shows a workspace under another path.
        for root in $roots
            test $folder -ef $root 2>/dev/null; and return
        end
        set folder (string replace -r '/[^/]*$' '' -- $folder)
    end
    return 1
end

function __hostgate_end_line --on-event fish_postexec
    test -e $__hostgate_state/run/line-$fish_pid; or return 0
    $__hostgate_bin/hostgate typed --state $__hostgate_state --end $fish_pid >&2
end

# Fails if the line is refused. The terminal is the editor's now, so nothing can be asked.
function __hostgate_begin_line
    __hostgate_is_inside; and commandline --is-valid; or return 0
    commandline --paging-mode; and return 0
    __hostgate_end_line
    __hostgate_path
    set -lx HOSTGATE_LINE (commandline | string collect)
    # Where "cd -" leads.
    set -lx OLDPWD $dirprev[-1]
    test "$__fish_cd_direction" = next; and set OLDPWD $dirnext[-1]
    # An alias is a function that says what it stands for.
    set -l aliases (for word in (string match -ar '\w[\w.-]*' -- $HOSTGATE_LINE)
        functions -q $word; and functions -D -v $word
    end | string replace -rf '^alias ([^ =]+)[ =]' '$1=')
    set -l said ($__hostgate_bin/hostgate-guard --line $__hostgate_state fish $fish_pid $aliases \
        </dev/null 2>&1)
    set -l verdict $status
    if set -q said[1]
        printf '\n%s' $said
        # A repaint goes back up by the height of the prompt and the line.
        string repeat -N -n (math (fish_prompt | count) + (commandline | count)) \n
        commandline -f repaint
    end
    test $verdict != 11 -a $verdict -le 128
end

# The arguments are what the key was bound to.
function __hostgate_enter
    if not __hostgate_begin_line
        commandline -f cancel-commandline
        return
    end
    for action in $argv
        if contains -- $action (bind --function-names)
            commandline -f $action
        else
            eval $action
        end
    end
end

# At each prompt, since themes and a change of key bindings bind Enter anew.
function __hostgate_bind --on-event fish_prompt
    __hostgate_is_inside; or return 0
    for mode in default insert
        for key in \r \n
            set -l old (bind -s --preset -M $mode $key; bind -s --user -M $mode $key)[-1]
            string match -qv '*__hostgate_enter*' -- $old; or continue
            echo $old | read -lat words
            argparse -s preset user M= m= -- $words[2..-1]; or continue
            set -l next $mode $_flag_m
            bind -M $mode -m $next[-1] $key "__hostgate_enter $(string escape -- $argv[2..-1] | string join ' ')"
        end
    end
end
