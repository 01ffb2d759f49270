/* Sizes, durations and counts as users write and read them. */
#pragma once

#include "core/base/mem.h"

#define RW_KIB (UINT64_C(1) << 10)
#define RW_MIB (UINT64_C(1) << 20)
#define RW_GIB (UINT64_C(1) << 30)

/* "4096", "512m", "1.5GB", "8 GiB": always powers of 1024. */
int rw_parse_size(const char *text, uint64_t *bytes, struct rw_error *err);
/* Go's grammar: "250ms", "1.5s", "1h30m", "0". */
int rw_parse_duration(const char *text, int64_t *ns, struct rw_error *err);
/* "2.5%" and "2.5" both give 2.5. */
int rw_parse_percent(const char *text, double *percent, struct rw_error *err);

/* Returned by value, so that a call can stand in an argument list: rw_show_size(n).text */
struct rw_shown {
    char text[40];
};
struct rw_shown rw_show_size(uint64_t bytes);    /* "7.5 GiB" */
struct rw_shown rw_show_time(int64_t ns);        /* rounded: "41.2 ms", "3m 07s" */
struct rw_shown rw_show_go_duration(int64_t ns); /* exact, as Go prints it: "1m30s" */
/* "1 test" or "2 tests", for a short noun whose plural ends in "s". */
struct rw_shown rw_show_count(uint64_t count, const char *noun);
