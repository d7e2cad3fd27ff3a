# shellcheck shell=bash
# Completion for stridescope(1). The program itself knows its commands and options.
_stridescope() {
    local cur prev words cword reply candidate
    _init_completion -n =: || return
    mapfile -t reply < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1:cword}" 2>/dev/null)
    # Readline replaces only what follows the = of --option=value.
    local option=
    if [[ $cur == --*=* ]]; then option=${cur%%=*}= cur=${cur#*=}; fi
    case ${reply[0]-} in
    files) _filedir ;;
    folders) _filedir -d ;;
    hosts) _known_hosts_real -a -- "$cur" ;;
    command*)
        # COMP_WORDS is split at = and : too, so the command may lie further on there.
        local first=${reply[0]#* } offset=0 before='' i
        for ((i = 0; i < first; i++)); do before+=${words[i]}; done
        while [[ $before ]] && ((offset < COMP_CWORD)); do
            before=${before#"${COMP_WORDS[offset]}"}
            ((++offset))
        done
        _command_offset "$offset"
        ;;
    esac
    for candidate in "${reply[@]:1}"; do
        candidate=${candidate%%$'\t'*}
        COMPREPLY+=("${candidate#"$option"}")
    done
} && complete -F _stridescope stridescope
