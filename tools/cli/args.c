#include "tools/cli/args.h"

#include "core/base/file.h"
#include "core/base/options.h"
#include "core/base/units.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>

/* getopt_long returns these for an operand, and for the first flag that has no letter. */
enum { OPERAND = 1, FIRST_LONG_CODE = 256 };

const struct rw_flag rw_common_flags[] = {
    {.name = "config",
     .value = "FILE",
     .help = "A config file. Repeat it to merge several, left to right."},
    {.name = "log-level", .value = "LEVEL", .help = "error, warn, info or debug."},
    {.name = "help", .letter = 'h', .help = "Show this help."},
    {0},
};

struct rw_flag_values {
    const struct rw_flag *flag;
    int code; /* getopt_long returns this for the flag. */
    struct rw_strv values;
};

void rw_args_free(struct rw_args *args)
{
    for (size_t i = 0; i < args->count; i++)
        rw_strv_free(&args->settings[i].values);
    free(args->settings);
    rw_strv_free(&args->operands);
}

static struct rw_flag_values *find(const struct rw_args *args, const char *name)
{
    for (size_t i = 0; i < args->count; i++)
        if (rw_streq(args->settings[i].flag->name, name))
            return &args->settings[i];
    return NULL;
}

static int check_choice(const char *flag, const char *const choices[], const char *value,
                        struct rw_error *err)
{
    const struct rw_option row = {.type = RW_OPT_TEXT, .choices = choices};
    return rw_option_parse(&row, value, NULL, err) < 0 ? rw_wrap(err, "--%s", flag) : 0;
}

/* Stores what getopt_long made of `word`. An abbreviation is refused, since a later flag could make
 * it mean something else. */
static int take_flag(struct rw_args *args, int code, const char *word, struct rw_error *err)
{
    RW_AUTO_FREE char *spelled = rw_strndup(word, strcspn(word, "="));
    RW_AUTO_STRV struct rw_strv names = {0};
    for (size_t i = 0; i < args->count; i++) {
        const struct rw_flag *flag = args->settings[i].flag;
        rw_strv_addf(&names, "--%s", flag->name);
        if (args->settings[i].code != code ||
            (word[1] == '-' && !rw_streq(spelled, names.items[i])))
            continue;
        if (flag->value && !optarg)
            return rw_fail(err, EINVAL, "%s needs a value: %s", spelled, flag->value);
        const char *value = optarg ? optarg : "true";
        rw_strv_add(&args->settings[i].values, value);
        return check_choice(flag->name, flag->value ? flag->choices : RW_ARGV("true", "false"),
                            value, err);
    }
    rw_error_set(err, EINVAL, "unknown flag '%s'", spelled);
    const char *nearest = rw_nearest(spelled, rw_strv_view(&names));
    if (nearest)
        rw_error_append(err, " (did you mean '%s'?)", nearest);
    return -1;
}

static int check_complete(const struct rw_command *command, const struct rw_args *args,
                          struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv wanted = {0};
    rw_strv_split(&wanted, command->operands ? command->operands : "", ' ');
    if (args->operands.count < wanted.count)
        return rw_fail(err, EINVAL, "%.*s is missing",
                       (int)strcspn(wanted.items[args->operands.count], "."),
                       wanted.items[args->operands.count]);
    bool last_repeats = command->operands && rw_ends_with(command->operands, "...");
    if (args->operands.count > wanted.count && !last_repeats)
        return rw_fail(err, EINVAL, "unexpected argument '%s'%s",
                       args->operands.items[wanted.count],
                       command->needs_config ? " (config files go after --config)" : "");
    for (size_t i = 0; i < args->count; i++) {
        const struct rw_flag *flag = args->settings[i].flag;
        bool required = flag->required || (command->needs_config && rw_streq(flag->name, "config"));
        if (required && !args->settings[i].values.count)
            return rw_fail(err, EINVAL, "--%s %s is required", flag->name, flag->value);
    }
    return 0;
}

int rw_args_parse(const struct rw_command *command, const struct rw_strv *words,
                  struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_FREE struct option *options = NULL;
    size_t count = 0;
    RW_AUTO_BUF struct rw_buf letters = {0};
    rw_buf_add_text(&letters, "-:"); /* Operands come in their order, and we word the errors. */
    const struct rw_flag *tables[] = {command->flags, rw_common_flags};
    for (size_t i = 0; i < RW_COUNT(tables); i++) {
        for (const struct rw_flag *flag = tables[i]; flag && flag->name; flag++) {
            int code = flag->letter ? flag->letter : FIRST_LONG_CODE + (int)count;
            *RW_APPEND(args->settings, args->count) =
                (struct rw_flag_values){.flag = flag, .code = code};
            *RW_APPEND(options, count) = (struct option){
                flag->name, flag->value ? required_argument : optional_argument, NULL, code};
            rw_buf_add(&letters, &flag->letter, flag->letter != 0);
        }
    }
    *RW_APPEND(options, count) = (struct option){0};

    for (int at = optind, code;
         (code = getopt_long((int)words->count, words->items, letters.data, options, NULL)) != -1;
         at = optind) {
        if (code == OPERAND)
            rw_strv_add(&args->operands, optarg);
        else if (take_flag(args, code == ':' ? optopt : code, words->items[at], err) < 0)
            return -1;
    }
    rw_strv_add_all(&args->operands, rw_strv_view(words) + optind);
    return rw_args_on(args, "help") ? 0 : check_complete(command, args, err);
}

bool rw_args_takes_next_word(const char *word)
{
    for (const struct rw_flag *flag = rw_common_flags; flag->name; flag++)
        if (flag->value && rw_starts_with(word, "--") && rw_streq(word + 2, flag->name))
            return true;
    return false;
}

char *rw_flag_spelling(const struct rw_flag *flag)
{
    struct rw_buf text = {0};
    if (flag->letter)
        rw_buf_printf(&text, "-%c, ", flag->letter);
    rw_buf_printf(&text, "--%s%s%s", flag->name, flag->value ? " " : "",
                  flag->value ? flag->value : "");
    return rw_buf_take(&text);
}

char *rw_flag_meaning(const struct rw_flag *flag)
{
    struct rw_buf text = {0};
    rw_buf_printf(&text, "%s%s", flag->help, rw_ends_with(flag->help, ".") ? "" : ".");
    if (flag->choices) {
        RW_AUTO_FREE char *all = rw_list_join(flag->choices, ", ");
        rw_buf_printf(&text, " One of: %s.", all);
    }
    if (flag->fallback)
        rw_buf_printf(&text, " Default: %s.", flag->fallback);
    if (flag->required)
        rw_buf_add_text(&text, " Required.");
    return rw_buf_take(&text);
}

void rw_args_print_help(const struct rw_command *command, const struct rw_args *args)
{
    printf("usage: rewind-bench %s [flags]%s%s\n\n%s\n\n", command->name,
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->summary);
    for (size_t i = 0; i < args->count; i++) {
        RW_AUTO_FREE char *spelling = rw_flag_spelling(args->settings[i].flag);
        RW_AUTO_FREE char *meaning = rw_flag_meaning(args->settings[i].flag);
        printf("  %s\n      %s\n", spelling, meaning);
    }
}

const char *rw_args_operand(const struct rw_args *args, size_t index)
{
    return index < args->operands.count ? args->operands.items[index] : NULL;
}

const char *const *rw_args_operands(const struct rw_args *args)
{
    return rw_strv_view(&args->operands);
}

const char *const *rw_args_all(const struct rw_args *args, const char *flag)
{
    static const struct rw_strv none = {0};
    const struct rw_flag_values *setting = find(args, flag);
    return rw_strv_view(setting ? &setting->values : &none);
}

const char *rw_args_text(const struct rw_args *args, const char *flag)
{
    const struct rw_flag_values *setting = find(args, flag);
    if (!setting)
        return NULL;
    const struct rw_strv *values = &setting->values;
    return values->count ? values->items[values->count - 1] : setting->flag->fallback;
}

bool rw_args_on(const struct rw_args *args, const char *flag)
{
    return rw_streq(rw_args_text(args, flag), "true");
}

int rw_args_number(const struct rw_args *args, const char *flag, uint64_t min, uint64_t max,
                   uint64_t *value, struct rw_error *err)
{
    const char *text = rw_args_text(args, flag);
    if (text && (!rw_parse_u64(rw_span_of(text), 10, value) || *value < min || *value > max))
        return rw_fail(err, EINVAL,
                       "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", flag,
                       min, max, text);
    return 0;
}

int rw_args_decimal(const struct rw_args *args, const char *flag, const char *unit, double *value,
                    struct rw_error *err)
{
    const char *text = rw_args_text(args, flag);
    if (!text)
        return 0;
    char *end = NULL;
    *value = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.") || (*end && !rw_streq(end, unit)))
        return rw_fail(err, EINVAL, "--%s takes a number of 0 or more, in %s, not '%s'", flag, unit,
                       text);
    return 0;
}

int rw_args_size(const struct rw_args *args, const char *flag, uint64_t *bytes,
                 struct rw_error *err)
{
    const char *text = rw_args_text(args, flag);
    return text && rw_parse_size(text, bytes, err) < 0 ? rw_wrap(err, "--%s", flag) : 0;
}

int rw_args_duration(const struct rw_args *args, const char *flag, int64_t *ns,
                     struct rw_error *err)
{
    const char *text = rw_args_text(args, flag);
    return text && rw_parse_duration(text, ns, err) < 0 ? rw_wrap(err, "--%s", flag) : 0;
}

int rw_args_list(const struct rw_args *args, const char *flag, const char *const choices[],
                 struct rw_strv *values, struct rw_error *err)
{
    for (const char *const *text = rw_args_all(args, flag); *text; text++)
        rw_strv_split(values, *text, ',');
    for (size_t i = 0; i < values->count; i++)
        if (check_choice(flag, choices, values->items[i], err) < 0)
            return -1;
    return 0;
}

int rw_args_dir(const struct rw_args *args, const char *flag, const char **dir,
                struct rw_error *err)
{
    const char *text = rw_args_text(args, flag);
    if (text && !rw_is_dir(text))
        return rw_fail(err, ENOTDIR, "--%s: %s is not a directory", flag, text);
    *dir = text ? text : *dir;
    return 0;
}
