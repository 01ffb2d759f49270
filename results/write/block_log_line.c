/* Finds the block record in one line of a client's output. */
#include "results/write/block_logs.h"

#include "core/json/scan.h"
#include "core/json/write.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

const char *const rw_block_log_formats[] = {"geth", "besu", "nethermind", "reth", "erigon", NULL};

#define SPACES " \t"
#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* These two return the text after what they match, or NULL, and pass a NULL on. */
static const char *after_word(const char *at, const char *word)
{
    if (!at)
        return NULL;
    at += strspn(at, SPACES);
    return rw_starts_with(at, word) ? at + strlen(word) : NULL;
}

static const char *after_run_of(const char *at, const char *characters)
{
    if (!at)
        return NULL;
    at += strspn(at, SPACES);
    size_t length = strspn(at, characters);
    return length > 0 ? at + length : NULL;
}

static const char *geth_record(const char *line)
{
    const char *const levels[] = {"WARN", "INFO", "DEBUG", "ERROR"};
    for (size_t i = 0; i < RW_COUNT(levels); i++) {
        const char *stamp =
            rw_starts_with(line, levels[i]) ? after_word(line + strlen(levels[i]), "[") : NULL;
        if (stamp)
            return after_word(strchr(stamp, ']'), "]");
    }
    return NULL;
}

static const char *besu_record(const char *line)
{
    for (const char *bar = line; (bar = strchr(bar, '|'));) {
        bar++;
        const char *at =
            after_word(bar, "WARN") ? after_word(bar, "WARN") : after_word(bar, "INFO");
        at = after_word(after_word(after_word(at, "|"), "SlowBlock"), "|");
        if (at)
            return at;
    }
    return NULL;
}

static const char *nethermind_record(const char *line)
{
    const char *at = after_run_of(after_run_of(line, DIGITS), LETTERS);
    return after_word(after_run_of(at, DIGITS ":"), "|");
}

/* Erigon brackets the level unless it writes to a terminal, and may leave the time out. With
 * --log.console.json, the record is the text of the line's `msg`. */
static void erigon_record(const char *line, struct rw_buf *record)
{
    struct rw_span whole = rw_span_of(line);
    if (*line == '{' && rw_scan_check(whole, NULL) == 0) {
        RW_AUTO_FREE char *message = rw_scan_string(rw_scan_member(whole, "msg"));
        rw_buf_add_text(record, message ? message : "");
        return;
    }
    const char *at = after_word(line, *line == '[' ? "[WARN]" : "WARN");
    if (after_word(at, "["))
        at = after_word(strchr(at, ']'), "]");
    if (at)
        rw_buf_add_text(record, at + strspn(at, SPACES));
}

/* ---- reth: key=value words, where dots nest ---- */

struct field {
    char *key;
    char *value;
    size_t order;
};

/* Sorts level by level, so a dot comes before every other character. */
static int by_key(const void *a, const void *b)
{
    const struct field *left = a;
    const struct field *right = b;
    size_t i = 0;
    while (left->key[i] && left->key[i] == right->key[i])
        i++;
    int l = left->key[i] == '.' ? 1 : (unsigned char)left->key[i];
    int r = right->key[i] == '.' ? 1 : (unsigned char)right->key[i];
    return l != r ? l - r : (left->order > right->order) - (left->order < right->order);
}

static cJSON *typed_value(const char *text)
{
    char *end = NULL;
    errno = 0;
    long long integer = strtoll(text, &end, 10);
    if (*text && !*end && errno == 0 && !isspace((unsigned char)*text)) {
        RW_AUTO_FREE char *digits = rw_format("%lld", integer);
        return cJSON_CreateRaw(digits);
    }
    /* strtod would take a hash for a hexadecimal float. */
    bool decimal = *text && text[strspn(text, DIGITS "+-.eE")] == '\0';
    double real = decimal ? strtod(text, &end) : 0;
    return decimal && !*end && isfinite(real) ? cJSON_CreateNumber(real) : cJSON_CreateString(text);
}

static void set_field(cJSON *object, const struct field *field)
{
    char *key = field->key;
    char *dot = NULL;
    for (int depth = 0; depth < 16 && (dot = strchr(key, '.')); depth++, key = dot + 1) {
        *dot = '\0';
        if (!cJSON_IsObject(rw_json_get(object, key)))
            rw_json_set(object, key, cJSON_CreateObject());
        object = rw_json_get(object, key);
    }
    rw_json_set(object, key, typed_value(field->value));
}

/* Cuts the next word out of `*at`, in place. */
static char *next_word(char **at)
{
    char *word = *at + strspn(*at, " ");
    char *end = word;
    for (bool quoted = false; *end && (quoted || *end != ' '); end++)
        quoted ^= *end == '"';
    *at = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

static char *unquote(char *value)
{
    value += strspn(value, "\"");
    for (size_t end = strlen(value); end > 0 && value[end - 1] == '"'; end--)
        value[end - 1] = '\0';
    return value;
}

static void reth_record(const char *line, struct rw_buf *record)
{
    const char *at = after_word(line + strcspn(line, SPACES), "WARN");
    at = after_word(after_word(at, "reth::slow_block:"), "Slow block");
    if (!at)
        return;
    RW_AUTO_FREE char *words = rw_format("level=warn msg=\"Slow block\" %s", at);
    RW_AUTO_FREE struct field *fields = NULL;
    size_t count = 0;
    char *rest = words;
    for (char *word; (word = next_word(&rest));) {
        char *equals = strchr(word, '=');
        if (!equals)
            continue;
        *equals = '\0';
        struct field field = {word, unquote(equals + 1), count};
        *RW_APPEND(fields, count) = field;
    }
    rw_sort(fields, count, sizeof *fields, by_key);
    RW_AUTO_JSON cJSON *tree = cJSON_CreateObject();
    for (size_t i = 0; i < count; i++)
        set_field(tree, &fields[i]);
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_jw_tree(&w, NULL, tree);
    rw_buf_add(record, w.text.data, w.text.length);
}

static char *without_colours(struct rw_span line)
{
    char *text = rw_strndup(line.data, line.length);
    char *out = text;
    for (const char *at = text; *at;) {
        size_t length = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, DIGITS ";") : 0;
        if (length > 0 && at[length] == 'm')
            at += length + 1;
        else
            *out++ = *at++;
    }
    while (out > text && isspace((unsigned char)out[-1]))
        out--;
    *out = '\0';
    return text;
}

bool rw_block_log_parse(const char *format, struct rw_span line, struct rw_buf *record)
{
    rw_buf_truncate(record, 0);
    if (!memmem(line.data, line.length, "hash", 4))
        return false;
    RW_AUTO_FREE char *text = without_colours(line);
    bool is_nethermind = rw_streq(format, "nethermind");
    const char *found = NULL;
    if (rw_streq(format, "geth"))
        found = geth_record(text);
    else if (rw_streq(format, "besu"))
        found = besu_record(text);
    else if (is_nethermind)
        found = nethermind_record(text);
    else if (rw_streq(format, "reth"))
        reth_record(text, record);
    else if (rw_streq(format, "erigon"))
        erigon_record(text, record);
    if (found)
        rw_buf_add_text(record, found + strspn(found, SPACES));

    struct rw_span json = {rw_buf_text(record), record->length};
    if (rw_scan_check(json, NULL) < 0 ||
        (is_nethermind && !rw_span_is(rw_scan_member(json, "msg"), "\"Slow block\"")))
        return false;
    return rw_scan_inside(rw_scan_member(rw_scan_member(json, "block"), "hash")).length > 0;
}
