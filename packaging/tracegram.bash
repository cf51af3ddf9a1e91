# Completion for tracegram. It asks the command itself for subcommands, options and formats.
_tracegram() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
    elif [[ $previous == --format || ${COMP_WORDS[1]} == formats ]]; then
        words=$("$1" formats | awk '{ print $1 }')
    elif [[ $current == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE '^ +(-., )?--[a-z0-9-]+' | grep -oE -- '--.*')
    elif [[ $previous == --* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            awk -v option="$previous" '$1 == option && $2 ~ /\|/ { gsub(/\|/, " ", $2); print $2 }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _tracegram tracegram tracegram-mpi
