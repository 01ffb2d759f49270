/* An option is one row of a table: its key, type, default and help, and the field that it fills.
 * Parsing, validation, suggestions and the reference page all walk the same rows. */
#pragma once

#include "core/base/strv.h"

/* Each type, with the C type of its field. */
enum rw_option_type {
    RW_OPT_TEXT,      /* const char * */
    RW_OPT_BOOL,      /* bool */
    RW_OPT_SWITCH,    /* enum rw_switch: a boolean that may be left alone */
    RW_OPT_NUMBER,    /* uint64_t */
    RW_OPT_SIZE,      /* uint64_t, bytes */
    RW_OPT_DURATION,  /* int64_t, nanoseconds */
    RW_OPT_FREQUENCY, /* uint64_t, kHz */
    RW_OPT_PERCENT,   /* double: 2 for "2%" or "2" */
    RW_OPT_OWNER,     /* struct rw_owner */
    RW_OPT_TEXTS,     /* const char *const *, ending in NULL */
    RW_OPT_NUMBERS,   /* struct rw_numbers */
    RW_OPT_PAIRS,     /* struct rw_pairs: the user's own names, each with a text */
    RW_OPT_JSON,      /* const char *: a list of any values, as JSON text */
    RW_OPT_SECTION,   /* the keys in `rows`, whose offsets count from this row's */
    RW_OPT_LIST,      /* a list of such sections; no field */
    RW_OPT_NAMED,     /* the user's own names, each with such a section; no field */
    RW_OPT_IGNORED,   /* anything: loads with a warning, which is the row's help; no field */
};

enum rw_option_flag {
    RW_OPT_REQUIRED = 1 << 0,
    RW_OPT_SECRET = 1 << 1,
    RW_OPT_POSITIVE = 1 << 2,   /* 0 is an error */
    RW_OPT_NO_FIELD = 1 << 3,   /* The value is checked, but other code stores it. */
    RW_OPT_KEEPS_CASE = 1 << 4, /* The names of pairs keep their case. */
    RW_OPT_LENIENT = 1 << 5,    /* A bad value warns and counts as not set. */
    RW_OPT_OPEN = 1 << 6,       /* The section keeps unknown keys, after the warning. */
    RW_OPT_PER_KEY = 1 << 7,    /* An instance's map is laid over the shared one. */
    RW_OPT_ONE_OF = 1 << 8,     /* A later file's key displaces the section's others. */
    RW_OPT_OR_TEXT = 1 << 9,    /* A text alone may stand for the section's first key. */
};

struct rw_option {
    const char *key; /* NULL ends a table; "" takes `rows` into this table */
    enum rw_option_type type;
    unsigned flags;
    size_t offset;
    const char *fallback;       /* The default is spelled as a user would write it. */
    const char *const *choices; /* The list ends in NULL. Without one, any value is fine. */
    const struct rw_option *rows;
    /* Lets a boolean stand for a section: it sets `enabled`, and these keys and values too. */
    const char *const *shorthand;
    const char *help;
};

enum rw_switch { RW_SWITCH_UNSET, RW_SWITCH_OFF, RW_SWITCH_ON };

#define RW_FREQUENCY_MAX UINT64_MAX

struct rw_owner {
    bool is_set;
    uint32_t uid, gid;
};

struct rw_numbers {
    const uint64_t *items;
    size_t count;
};

struct rw_pair {
    const char *key, *value;
    const char *origin; /* Messages name this place, such as "bench.yaml:14". */
};
struct rw_pairs {
    const struct rw_pair *items; /* They are sorted by key. */
    size_t count;
};
/* The value, or NULL. */
const char *rw_pairs_get(struct rw_pairs pairs, const char *key);

/* Steps through a table and those that it takes in. Start with `rw_option_walk(rows)`. */
struct rw_option_walk {
    const struct rw_option *at[4];
    size_t depth;
};
struct rw_option_walk rw_option_walk(const struct rw_option rows[]);
const struct rw_option *rw_option_next(struct rw_option_walk *walk);

/* In any case; NULL if the table lacks the key. */
const struct rw_option *rw_option_find(const struct rw_option rows[], const char *key);
/* The key that `key` is most likely a slip for, or NULL. */
const char *rw_option_suggest(const struct rw_option rows[], const char *key);
/* Names a type for help and messages, such as "duration" or "list of texts". */
const char *rw_option_type_name(enum rw_option_type type);

bool rw_option_is_map(enum rw_option_type type);
/* Whether the type's value is a single text. */
bool rw_option_is_scalar(enum rw_option_type type);
/* Parses such a value into `field`, or only checks it if that is NULL. A text is not copied. */
int rw_option_parse(const struct rw_option *row, const char *text, void *field,
                    struct rw_error *err);

/* RW_KEY writes a row that fills a field of the struct that RW_TARGET is defined as. Further fields
 * of the row follow its help. */
#define RW_KEY(name, kind, field, ...)                                                             \
    {                                                                                              \
        .key = (name), .type = RW_OPT_##kind, .offset = offsetof(RW_TARGET, field),                \
        .help = __VA_ARGS__                                                                        \
    }
/* RW_GROUP makes a section whose rows fill the same struct, or a row that fills no field. */
#define RW_GROUP(name, kind, ...)                                                                  \
    {                                                                                              \
        .key = (name), .type = RW_OPT_##kind, .help = __VA_ARGS__                                  \
    }
#define RW_ROWS(...) ((const struct rw_option[]){__VA_ARGS__, {0}})
