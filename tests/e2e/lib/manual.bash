# shellcheck shell=bash
# Runs the manual's own text. A block is named by its page, and a text that no other block there holds.
# Load lib/common first.

# usage: find_block LANGUAGE PAGE TEXT   Prints the number of the block's opening line, then the block.
find_block() {
    TEXT=$3 awk -v fence="^ *\`\`\`$1\$" '
        start && /^ *```$/ {
            if (index(block, ENVIRON["TEXT"]) && ++count == 1) printf "%d\n%s", start, block
            start = 0
        }
        start { block = block $0 "\n" }
        $0 ~ fence { start = NR; block = "" }
        END { exit count != 1 }' "$REPO/$2" || {
        echo "$2 has not exactly one $1 block with '$3'" >&2
        return 1
    }
}

# usage: block LANGUAGE PAGE TEXT
block() {
    local found
    found=$(find_block "$@") && echo "${found#*$'\n'}"
}

# usage: follow PAGE 'TEXT' [OLD NEW]...   Runs that sh block under bats's `run`, up to its first failure,
# with each OLD replaced. tests/e2e/manual.bats finds these calls by their form, at the start of a line.
follow() {
    local script
    script=$(block sh "$1" "$2") || return
    shift 2
    while (($#)); do
        script=${script//"$1"/"$2"}
        shift 2
    done
    run bash -euo pipefail -c "$script" </dev/null
}
