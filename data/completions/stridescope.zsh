#compdef stridescope
# Completion for stridescope(1). The program itself knows its commands and options.
local -a reply candidates
local ret=1
reply=("${(@f)$(${~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
candidates=("${(@)${(@)reply[2,-1]%$'\t'}/$'\t'/:}")
local kind=$reply[1]
(($#candidates)) && _describe -t words stridescope candidates && ret=0
[[ $kind == command* ]] || compset -P 1 '--*='
case $kind in
files) _files && ret=0 ;;
folders) _files -/ && ret=0 ;;
hosts) _hosts && ret=0 ;;
command*)
    shift ${kind#* } words
    ((CURRENT -= ${kind#* }))
    _normal && ret=0
    ;;
esac
return ret
