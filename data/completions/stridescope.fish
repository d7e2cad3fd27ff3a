# Completion for stridescope(1). The program itself knows its commands and options.
function __stridescope_reply
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    $program --complete $words[2..] "$typed" 2>/dev/null
end

function __stridescope_candidates
    set -l reply (__stridescope_reply)
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l option (string match -r -- '^--[^=]*=' "$typed"; or echo)
    switch "$reply[1]"
        case folders
            set -l value (string replace -r -- '^--[^=]*=' '' "$typed")
            string join \n -- "$option"(__fish_complete_directories "$value")
        case hosts
            string join \n -- "$option"(__fish_print_hostnames)
        case 'command *'
            set -l first (math (string split ' ' -- $reply[1])[2] + 1)
            complete -C (string join ' ' -- (string escape -- $words[$first..]) "$typed")
    end
    string join \n -- $reply[2..]
end

function __stridescope_wants_files
    set -l reply (__stridescope_reply)
    test "$reply[1]" = files
end

complete -c stridescope -f -a '(__stridescope_candidates)'
complete -c stridescope -F -n __stridescope_wants_files
