/* A list of owned strings. Zeroed is empty; once added to, `items` ends in NULL. */
#pragma once

#include "core/base/mem.h"

struct rw_strv {
    char **items;
    size_t count;
};

/* A NULL-terminated list in place: RW_ARGV("zfs", "list"). */
#define RW_ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

void rw_strv_add(struct rw_strv *list, const char *text);
void rw_strv_addf(struct rw_strv *list, const char *format, ...) RW_PRINTF(2, 3);
/* `texts` ends in NULL, or is NULL. */
void rw_strv_add_all(struct rw_strv *list, const char *const texts[]);
/* Adds the parts of `text` between separators; empty parts are dropped. */
void rw_strv_split(struct rw_strv *list, const char *text, char separator);
void rw_strv_remove(struct rw_strv *list, size_t index);
void rw_strv_sort(struct rw_strv *list); /* bytewise */
bool rw_strv_sorted_has(const struct rw_strv *list, const char *text);
/* Never NULL, and ends in NULL. */
const char *const *rw_strv_view(const struct rw_strv *list);
void rw_strv_free(struct rw_strv *list);
#define RW_AUTO_STRV __attribute__((cleanup(rw_strv_free)))

/* On any NULL-terminated list. */
bool rw_list_has(const char *const texts[], const char *text);
char *rw_list_join(const char *const texts[], const char *separator) RW_RETURNS_NEW;
