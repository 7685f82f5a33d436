
# The function above knows only `--name value`. This adds opt's spellings: one dash, `=`, and lists with commas.
_planish_as_opt() {
    local word=$2 option=$3
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $option == -[a-z]?* ]] && option=-$option
    if [[ $word == -[a-z]* ]]; then
        _planish "$1" "-$word" "$option"
        COMPREPLY=("${COMPREPLY[@]#-}")
    else
        _planish "$1" "${word##*,}" "$option"
        [[ $word == *,* ]] && COMPREPLY=("${COMPREPLY[@]/#/${word%,*},}")
    fi
    return 0
}
complete -F _planish_as_opt -o bashdefault -o default planish
