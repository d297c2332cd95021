# shellcheck shell=bash
# Follows a page of the docs word for word, in the current folder. The caller has a folder `$scratch`.

# Runs a command, which must exit with a status that matches and print the words given.
expect() {
    local wanted=$1 words=$2 status=0
    shift 2
    "$@" >"${scratch:?}/said" 2>&1 || status=$?
    if [[ ! $status =~ ^($wanted)$ ]] || ! grep -qF -- "$words" "$scratch/said"; then
        tail -n 40 "$scratch/said" >&2
        echo "${0##*/}: $* exited with $status, and should give $wanted and say: $words" >&2
        exit 1
    fi
}

# Prints the code blocks of a page, each ended by a NUL, with its language on its first line.
blocks() { awk '/^```/ { if (open) printf "%c", 0; else print substr($0, 4); open = !open; next } open' "$1"; }

# Runs each sh block of a page, and writes each rust block to the file that its first line names.
follow() {
    local block language body file line
    while IFS= read -r -d '' -u 3 block; do
        language=${block%%$'\n'*} body=${block#*$'\n'}
        if [[ $language == rust ]]; then
            file=${body%%$'\n'*} file=${file#// }
            mkdir -p "$(dirname "$file")"
            case $file in
            *', inside the impl') sed -i '/^impl /r /dev/stdin' "${file%,*}" <<<"$body" ;;
            *) echo "$body" >"$file" ;;
            esac
        elif [[ $language == sh ]]; then
            while IFS= read -r -u 4 line; do
                echo "\$ $line"
                case $line in
                *'# fails with: '*) expect '1|101' "${line#*# fails with: }" bash -c "$line" ;;
                *) expect 0 '' bash -c "$line && echo" ;;
                esac
            done 4<<<"${body%$'\n'}"
        fi
    done 3< <(blocks "$1")
}
