/* The values of a plugin's own options, checked against its table. */
#include "plugins/options.h"

#include "core/base/options.h"
#include "core/base/text.h"

static size_t count_rows(const struct rw_strategy_option *table)
{
    size_t count = 0;
    while (table && table[count].key)
        count++;
    return count;
}

static const struct rw_strategy_option *find_row(const struct rw_strategy_option *table,
                                                 const char *key)
{
    for (const struct rw_strategy_option *row = table; row && row->key; row++)
        if (rw_streq(row->key, key))
            return row;
    return NULL;
}

/* A plugin's values are spelled like the config's own. */
static int parse_value(const struct rw_strategy_option *row, const char *text, uint64_t *number,
                       struct rw_error *err)
{
    static const enum rw_option_type quantities[] = {[RW_VALUE_NUMBER] = RW_OPT_NUMBER,
                                                     [RW_VALUE_SIZE] = RW_OPT_SIZE,
                                                     [RW_VALUE_DURATION] = RW_OPT_DURATION};
    const struct rw_option choice = {.type = RW_OPT_TEXT, .choices = row->choices};
    if (rw_option_parse(&choice, text, NULL, err) < 0)
        return -1;
    if (row->type == RW_VALUE_TEXT)
        return 0;
    if (row->type != RW_VALUE_BOOL)
        return rw_option_parse(&(struct rw_option){.type = quantities[row->type]}, text, number,
                               err);
    bool on = false;
    int result = rw_option_parse(&(struct rw_option){.type = RW_OPT_BOOL}, text, &on, err);
    *number = on;
    return result;
}

static int fail_unknown(const struct rw_strategy_option *table, const char *key,
                        struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv keys = {0};
    for (size_t i = 0; i < count_rows(table); i++)
        rw_strv_add(&keys, table[i].key);
    const char *nearest = rw_nearest(key, rw_strv_view(&keys));
    if (nearest)
        return rw_fail(err, ENOENT, "unknown option '%s' (did you mean '%s'?)", key, nearest);
    RW_AUTO_FREE char *known = rw_list_join(rw_strv_view(&keys), ", ");
    return rw_fail(err, ENOENT, "unknown option '%s'; this strategy has %s", key,
                   keys.count ? known : "no options");
}

bool rw_plugin_options_has(const struct rw_plugin_options *options, const char *key)
{
    return find_row(options->table, key) != NULL;
}

int rw_plugin_options_set(struct rw_plugin_options *options, const char *key, const char *text,
                          struct rw_error *err)
{
    const struct rw_strategy_option *row = find_row(options->table, key);
    if (!row)
        return fail_unknown(options->table, key, err);
    uint64_t number = 0;
    if (parse_value(row, text, &number, err) < 0)
        return rw_wrap(err, "option '%s'", key);

    if (!options->texts)
        options->texts = (char **)rw_alloc(count_rows(options->table), sizeof *options->texts);
    char **slot = &options->texts[row - options->table];
    free(*slot);
    *slot = rw_strdup(text);
    return 0;
}

const char *rw_plugin_options_text(const struct rw_plugin_options *options, const char *key)
{
    const struct rw_strategy_option *row = find_row(options->table, key);
    if (!row)
        return NULL;
    const char *given = options->texts ? options->texts[row - options->table] : NULL;
    return given ? given : row->fallback;
}

uint64_t rw_plugin_options_number(const struct rw_plugin_options *options, const char *key)
{
    const char *text = rw_plugin_options_text(options, key);
    uint64_t number = 0;
    if (!text || parse_value(find_row(options->table, key), text, &number, NULL) < 0)
        return 0;
    return number;
}

int rw_plugin_options_check_table(const struct rw_strategy_option *table, struct rw_error *err)
{
    for (const struct rw_strategy_option *row = table; row && row->key; row++) {
        uint64_t number = 0;
        if ((unsigned)row->type > RW_VALUE_DURATION)
            return rw_fail(err, EPROTO, "its option '%s' has the unknown type %u", row->key,
                           (unsigned)row->type);
        if (row->fallback && parse_value(row, row->fallback, &number, err) < 0)
            return rw_wrap(err, "the fallback of its option '%s'", row->key);
    }
    return 0;
}

void rw_plugin_options_free(struct rw_plugin_options *options)
{
    for (size_t i = 0; options->texts && i < count_rows(options->table); i++)
        free(options->texts[i]);
    free((void *)options->texts);
    options->texts = NULL;
}
