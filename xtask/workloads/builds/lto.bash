# Runs a case in lto/, with the functions that the cases share. Usage, in an empty folder: LINKER=lld bash lto.bash CASE
set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
export PLANISH_STRICT=1

fail() {
    echo "${BASH_SOURCE[-2]##*/}:${BASH_LINENO[-3]}: $*" >&2
    exit 1
}

# Usage: compile FILE TEXT [OPTION...]. Writes the source and compiles it, by $COMPILER if that is set.
compile() {
    printf '%s\n' "$2" >"$1"
    ${COMPILER:-planish-cc -flto} -O2 -c "$1" -o "${1%.*}.o" "${@:3}"
}

# The same, into a native object.
native() {
    COMPILER=gcc compile "$@"
}

# Usage: link OUTPUT ARGUMENT...
link() {
    ${COMPILER:-planish-cc} -O2 -flto -fuse-ld="$LINKER" -o "$@"
    is_planishs "$1"
}

is_planishs() {
    has Planish readelf --string-dump=.comment "$1"
}

# Usage: prints TEXT COMMAND...
prints() {
    local printed
    printed=$("${@:2}") || fail "${*:2} failed"
    [[ $printed == "$1" ]] || fail "${*:2} prints '$printed', not '$1'"
}

# Usage: has REGEX COMMAND... Some line of the command's output must match.
has() {
    local printed
    printed=$("${@:2}") || fail "${*:2} failed"
    grep -qE -- "$1" <<<"$printed" || fail "${*:2} prints no '$1' in: $printed"
}

# The same, but no line may match.
lacks() {
    local printed
    printed=$("${@:2}") || fail "${*:2} failed"
    ! grep -E -- "$1" <<<"$printed" >&2 || fail "${*:2} prints '$1'"
}

# Usage: fails COMMAND... Leaves its messages in the file `messages`.
fails() {
    ! "$@" 2>messages || fail "$* succeeded"
}

# Starts a source that prints.
PRINTF='int printf(const char *, ...);'

# Writes a program that prints 42, and a library of two files for it.
write_project() {
    echo "$PRINTF int answer(void); int main(void) { printf(\"%d\\n\", answer()); }" >main.c
    echo 'int twice(int); int answer(void) { return twice(21); }' >answer.c
    echo 'int twice(int x) { return 2 * x; }' >twice.c
}

# Usage: check_built_project FOLDER LIBRARY. A build system has linked that program with each kind of library.
check_built_project() {
    is_planishs "$1/$2"
    for program in "$1"/with-{static,shared}; do
        is_planishs "$program"
        prints 42 "$program"
    done
    lacks ' (answer|twice)$' nm "$1/with-static"
}

# GNU ld merges the tails of strings, which llvm-dwarfdump takes for an error in DWARF 5.
DEBUG=$([[ $LINKER == bfd ]] && echo -gdwarf-4 || echo -g)

# For a build system. GNU ld is the default linker, and is left unnamed.
USE_LINKER=$([[ $LINKER == bfd ]] || echo "-fuse-ld=$LINKER")

source "$1"
