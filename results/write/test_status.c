#include "results/write/test_status.h"

#include "results/read/journal.h"

#include <string.h>

static int by_spelling(const void *a, const void *b)
{
    return strcmp(((const struct rw_test_progress *)a)->spelling,
                  ((const struct rw_test_progress *)b)->spelling);
}

int rw_test_status_fill(struct rw_test_status *status, const char *const names[], size_t count,
                        struct rw_error *err)
{
    if (status->tests)
        return rw_fail(err, EINVAL, "the run's tests are already planned");
    status->tests = rw_alloc(count, sizeof *status->tests);
    status->counts.total = count;
    for (size_t i = 0; i < count; i++) {
        RW_AUTO_FREE char *spelling = rw_journal_spelling(names[i]);
        status->tests[i] = (struct rw_test_progress){
            .name = names[i],
            .spelling = rw_streq(spelling, names[i]) ? names[i] : RW_TAKE(spelling)};
    }
    qsort(status->tests, count, sizeof *status->tests, by_spelling);
    for (size_t i = 1; i < count; i++) {
        const struct rw_test_progress *test = &status->tests[i];
        if (rw_streq(test[-1].name, test->name))
            return rw_fail(err, EEXIST, "two tests are named '%s'", test->name);
        if (rw_streq(test[-1].spelling, test->spelling))
            return rw_fail(err, EEXIST,
                           "'%s' differs from another test's name only in bytes that are not UTF-8",
                           test->name);
    }
    return 0;
}

void rw_test_status_free(struct rw_test_status *status)
{
    for (size_t i = 0; i < status->counts.total; i++) {
        if (status->tests[i].spelling != status->tests[i].name)
            free((char *)status->tests[i].spelling);
        free(status->tests[i].times_ns);
    }
    free(status->tests);
    *status = (struct rw_test_status){0};
}

struct rw_test_progress *rw_test_status_find(const struct rw_test_status *status, const char *name)
{
    if (!status->tests)
        return NULL;
    RW_AUTO_FREE char *spelling = rw_journal_spelling(name);
    return bsearch(&(struct rw_test_progress){.spelling = spelling}, status->tests,
                   status->counts.total, sizeof *status->tests, by_spelling);
}

void rw_test_status_count(struct rw_test_status *status, struct rw_test_progress *test, bool ok,
                          int64_t time_ns)
{
    if (test->failed)
        return;
    status->counts.passed -= test->count > 0;
    *(ok ? &status->counts.passed : &status->counts.failed) += 1;
    test->failed = !ok;
    if (ok)
        *RW_APPEND(test->times_ns, test->count) = (double)time_ns;
}

struct rw_test_mark rw_test_status_mark(const struct rw_test_status *status,
                                        const struct rw_test_progress *test)
{
    return (struct rw_test_mark){status->counts, test->failed, test->count};
}

void rw_test_status_go_back(struct rw_test_status *status, struct rw_test_progress *test,
                            struct rw_test_mark mark)
{
    status->counts = mark.counts;
    test->failed = mark.failed;
    test->count = mark.count;
}
