/* `completion SHELL`: a completion script, from the table of commands. Both shells get the same
 * table, as a function that says what may follow some words. */
#include "core/base/text.h"
#include "tools/cli/args.h"

#include <string.h>

/* Sets `offers` for the words before the cursor, which are its arguments; empty means files. */
static const char chooser[] =
    "_rewind_bench_choose() {\n"
    "    local command= flag= word next\n"
    "    for word; do\n"
    "        [[ $word != = ]] || continue\n"
    "        if [[ -n $flag ]]; then\n"
    "            flag=\n"
    "        elif [[ $word == -* ]]; then\n"
    "            if _rewind_bench_table \"$command $word\" || _rewind_bench_table \"$word\"; then\n"
    "                flag=$word\n"
    "            fi\n"
    "        else\n"
    "            next=${command:+$command }$word\n"
    "            if _rewind_bench_table \"$next\"; then command=$next; fi\n"
    "        fi\n"
    "    done\n"
    "    [[ -z $flag ]] || return 0\n"
    "    _rewind_bench_table \"$command\"\n"
    "    if [[ $current == -* ]]; then\n"
    "        [[ $offers == -* ]] || offers=\n"
    "        offers=\"$offers $_rewind_bench_common\"\n"
    "    elif [[ $offers == -* ]]; then\n"
    "        offers=\n"
    "    fi\n"
    "}\n\n";

static const char bash_end[] =
    "_rewind_bench() {\n"
    "    local offers current=${COMP_WORDS[COMP_CWORD]#=}\n"
    "    _rewind_bench_choose \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$current\")\n"
    "}\n"
    "complete -o default -F _rewind_bench rewind-bench\n";

static const char zsh_end[] =
    "_rewind-bench() {\n"
    "    local offers current=$PREFIX before=(\"${(@)words[2,CURRENT-1]}\")\n"
    "    if [[ $current == --*=* ]]; then\n"
    "        before+=(\"${current%%=*}\")\n"
    "        compset -P 1 '*='\n"
    "    fi\n"
    "    _rewind_bench_choose \"${before[@]}\"\n"
    "    if [[ -n $offers ]]; then compadd -- ${=offers}; else _files; fi\n"
    "}\n"
    "if [[ ${funcstack[1]} == _rewind-bench ]]; then\n"
    "    _rewind-bench \"$@\"\n"
    "else\n"
    "    compdef _rewind-bench rewind-bench\n"
    "fi\n";

static void print_case(const char *words, const char *const offers[])
{
    RW_AUTO_FREE char *all = offers ? rw_list_join(offers, " ") : NULL;
    printf("    '%s') offers='%s' ;;\n", words, all ? all : "");
}

/* Prints a case for each flag that takes a value, and collects the flags' names. */
static void print_flags(const char *command, const struct rw_flag flags[], struct rw_strv *names)
{
    for (const struct rw_flag *flag = flags; flag && flag->name; flag++) {
        rw_strv_addf(names, "--%s", flag->name);
        RW_AUTO_FREE char *words = rw_format("%s%s--%s", command, *command ? " " : "", flag->name);
        if (flag->value)
            print_case(words, flag->choices);
    }
}

/* Collects, once each, the words that follow `prefix` in the commands' names. */
static void find_next_words(const char *prefix, struct rw_strv *words)
{
    for (size_t i = 0; rw_commands[i]; i++) {
        if (!rw_starts_with(rw_commands[i]->name, prefix))
            continue;
        const char *rest = rw_commands[i]->name + strlen(prefix);
        RW_AUTO_FREE char *word = rw_strndup(rest, strcspn(rest, " "));
        if (!rw_list_has(rw_strv_view(words), word))
            rw_strv_add(words, word);
    }
}

static void print_table(void)
{
    puts("_rewind_bench_table() {\n    case $1 in");
    RW_AUTO_STRV struct rw_strv first = {0};
    find_next_words("", &first);
    print_case("", rw_strv_view(&first));
    for (size_t i = 0; i < first.count; i++) {
        RW_AUTO_FREE char *family = rw_format("%s ", first.items[i]);
        RW_AUTO_STRV struct rw_strv second = {0};
        find_next_words(family, &second);
        if (second.count)
            print_case(first.items[i], rw_strv_view(&second));
    }
    for (size_t i = 0; rw_commands[i]; i++) {
        RW_AUTO_STRV struct rw_strv names = {0};
        print_flags(rw_commands[i]->name, rw_commands[i]->flags, &names);
        print_case(rw_commands[i]->name, rw_strv_view(&names));
    }
    RW_AUTO_STRV struct rw_strv common = {0};
    print_flags("", rw_common_flags, &common);
    RW_AUTO_FREE char *all = rw_list_join(rw_strv_view(&common), " ");
    printf("    *) return 1 ;;\n    esac\n}\n_rewind_bench_common='%s'\n\n", all);
}

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    const char *shell = rw_args_operand(args, 0);
    bool zsh = rw_streq(shell, "zsh");
    if (!zsh && !rw_streq(shell, "bash")) {
        rw_error_set(err, EINVAL, "SHELL is bash or zsh, not '%s'", shell);
        return RW_EXIT_USAGE;
    }
    printf("%s# Written by `rewind-bench completion %s`.\n", zsh ? "#compdef rewind-bench\n" : "",
           shell);
    print_table();
    fputs(chooser, stdout);
    fputs(zsh ? zsh_end : bash_end, stdout);
    return RW_EXIT_OK;
}

const struct rw_command rw_cmd_completion = {
    .name = "completion",
    .operands = "SHELL",
    .summary = "Print the completion script for bash or zsh.",
    .run = run,
};
