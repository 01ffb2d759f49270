#include "results/history/order.h"

#include <string.h>

#define DIGITS "0123456789"
enum { SHORTEST_HASH = 7 };

static int oldest_first(const void *a, const void *b)
{
    const struct rw_trend_run *left = a;
    const struct rw_trend_run *right = b;
    if (left->timestamp != right->timestamp)
        return left->timestamp < right->timestamp ? -1 : 1;
    if (left->written_ns != right->written_ns)
        return left->written_ns < right->written_ns ? -1 : 1;
    return strcmp(left->id, right->id);
}

void rw_trend_order_by_time(struct rw_trend *trend)
{
    rw_sort(trend->runs, trend->run_count, sizeof *trend->runs, oldest_first);
}

/* Returns where the build's hash starts, or its end. Now and then a short hash has no letter, so
 * among builds with hashes a long number at the end is one too. */
static const char *hash_in(const char *build, bool among_hashes)
{
    const char *at = build;
    while (*at) {
        size_t length = strspn(at, DIGITS "abcdefABCDEF");
        bool has_letter = strspn(at, DIGITS) < length;
        if (length >= SHORTEST_HASH && (has_letter || (among_hashes && !at[length])))
            break;
        at += RW_MAX(length, 1);
    }
    return at;
}

struct place {
    struct rw_trend_run run;
    char *version;    /* This is the part of the build before its hash. */
    size_t first_run; /* The build was first run at this place in time. */
};

static int by_build(const void *a, const void *b)
{
    const struct place *left = a;
    const struct place *right = b;
    int order = strverscmp(left->version, right->version);
    if (order == 0 && left->first_run != right->first_run)
        return left->first_run < right->first_run ? -1 : 1;
    return order ? order : oldest_first(&left->run, &right->run);
}

void rw_trend_order_by_build(struct rw_trend *trend)
{
    rw_trend_order_by_time(trend);
    bool has_hashes = false;
    for (size_t i = 0; i < trend->run_count; i++)
        has_hashes |= *hash_in(trend->runs[i].build, false) != '\0';
    RW_AUTO_FREE struct place *places = rw_alloc(trend->run_count, sizeof *places);
    for (size_t i = 0; i < trend->run_count; i++) {
        const char *build = trend->runs[i].build;
        size_t length = (size_t)(hash_in(build, has_hashes) - build);
        places[i] = (struct place){trend->runs[i], rw_strndup(build, length), 0};
        while (strcmp(trend->runs[places[i].first_run].build, build) != 0)
            places[i].first_run++;
    }
    rw_sort(places, trend->run_count, sizeof *places, by_build);
    for (size_t i = 0; i < trend->run_count; i++) {
        trend->runs[i] = places[i].run;
        free(places[i].version);
    }
}
