#include "results/prices/counts.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "core/json/scan.h"
#include "results/model/layout.h"

#include <ctype.h>
#include <string.h>

/* No block has more, and sums of such counts cannot overflow. */
#define MAX_COUNT (UINT64_C(1) << 40)

const char *rw_opcode_spelling(const char *name)
{
    static const char *const renamed[][2] = {
        {"SHA3", "KECCAK256"}, {"DIFFICULTY", "PREVRANDAO"}, {"SUICIDE", "SELFDESTRUCT"}};
    for (size_t i = 0; i < RW_COUNT(renamed); i++)
        if (rw_streq(name, renamed[i][0]))
            return renamed[i][1];
    return name;
}

double rw_counted_times(const struct rw_counted *test, const char *opcode)
{
    for (size_t i = 0; i < test->opcodes.count; i++)
        if (rw_streq(test->opcodes.items[i].name, opcode))
            return (double)test->opcodes.items[i].value;
    return 0;
}

static void add_map(struct rw_tally *opcodes, struct rw_span map)
{
    struct rw_scan scan = rw_scan_open(map);
    for (struct rw_span key, value; scan.is_object && rw_scan_next(&scan, &key, &value);) {
        RW_AUTO_FREE char *opcode = rw_scan_string(key);
        uint64_t times = 0;
        if (rw_parse_u64(value, 10, &times) && times > 0 && times < MAX_COUNT)
            rw_tally_add(opcodes, rw_opcode_spelling(opcode), (int64_t)times);
    }
}

static double positive_member(struct rw_span object, const char *key)
{
    struct rw_span value = rw_scan_member(object, key);
    /* A member's number is followed by the rest of its object, so strtod stops in time. */
    double number = rw_scan_type(value) == '0' ? strtod(value.data, NULL) : 0;
    return number > 0 && number < (double)MAX_COUNT ? number : 0;
}

/* Returns NULL for a blank name. */
static char *target_spelling(const char *typed)
{
    RW_AUTO_FREE char *name = rw_trimmed_copy(rw_span_of(typed));
    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return *name ? rw_strdup(rw_opcode_spelling(name)) : NULL;
}

static bool measures_last_block(const struct rw_run_table *run)
{
    const cJSON *settings = rw_json_at(run->config, "rewind.settings");
    return rw_streq(rw_json_text(settings, "benchmark.tests.measured_blocks"), "last");
}

/* The summary's counts cover the whole test step. If only the last of several blocks is measured,
 * they do not serve, and only a fixture's list of each block's counts does. */
static void read_test(struct rw_counted *test, struct rw_span entry, bool only_last)
{
    struct rw_span info = rw_scan_member(rw_scan_member(entry, "eest"), "info");
    struct rw_span metadata = rw_scan_member(info, "metadata");
    struct rw_scan blocks =
        rw_scan_open(rw_scan_member(rw_scan_member(entry, "tx_counts"), "test"));
    size_t filled = 0;
    size_t last = 0;
    struct rw_span value;
    for (size_t i = 0; rw_scan_next(&blocks, NULL, &value); i++) {
        uint64_t transactions = 0;
        if (!rw_parse_u64(value, 10, &transactions) || transactions == 0)
            continue;
        test->transactions = transactions + (only_last ? 0 : test->transactions);
        filled++;
        last = i;
    }
    bool is_split = only_last && filled > 1;
    add_map(&test->opcodes, is_split ? rw_scan_item(rw_scan_member(metadata, "opcode_counts"), last)
                                     : rw_scan_member(entry, "opcode_count"));
    if (!is_split && test->opcodes.count == 0)
        add_map(&test->opcodes, rw_scan_member(metadata, "opcode_count"));

    struct rw_span target = rw_scan_member(rw_scan_member(entry, "rewind"), "target");
    RW_AUTO_FREE char *name =
        rw_scan_string(target.data ? rw_scan_member(target, "operation")
                                   : rw_scan_member(metadata, "target_opcode"));
    test->target = name ? target_spelling(name) : NULL;
    test->target_count = is_split ? 0 : positive_member(target, "count");
    test->target_gas = positive_member(target, "gas");
}

static struct rw_span read_file(const char *path, struct rw_mapping *file)
{
    struct rw_span json = {0};
    struct rw_error why;
    if (!rw_exists(path) || rw_scan_file(path, file, &json, &why) == 0)
        return json;
    rw_warn("opcode counts are left out: %s", why.message);
    return (struct rw_span){0};
}

/* Returns false if the run's results directory has no such summary. */
static bool read_summary(struct rw_opcode_counts *counts, const struct rw_run_table *run)
{
    const char *hash = rw_json_text(run->config, "suite_hash");
    if (!rw_layout_is_suite_hash(hash))
        return false;
    RW_AUTO_FREE char *path =
        rw_format("%s/../../suites/%s/" RW_SUITE_SUMMARY_FILE, run->dir, hash);
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    struct rw_scan tests = rw_scan_open(rw_scan_member(read_file(path, &file), "tests"));
    for (struct rw_span entry; rw_scan_next(&tests, NULL, &entry);) {
        char *name = rw_scan_string(rw_scan_member(entry, "name"));
        if (!name)
            continue;
        struct rw_counted *test = RW_APPEND(counts->tests, counts->count);
        test->name = name;
        read_test(test, entry, measures_last_block(run));
        counts->has_targets |= test->target != NULL;
    }
    return counts->count > 0;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct rw_counted *)a)->name, ((const struct rw_counted *)b)->name);
}

static struct rw_counted *find(struct rw_counted tests[], size_t count, const char *name)
{
    struct rw_counted wanted = {.name = (char *)name};
    return count ? bsearch(&wanted, tests, count, sizeof wanted, by_name) : NULL;
}

const struct rw_counted *rw_opcode_counts_find(const struct rw_opcode_counts *counts,
                                               const char *test_name)
{
    return find(counts->tests, counts->count, test_name);
}

static void read_traced(struct rw_opcode_counts *counts, const struct rw_run_table *run)
{
    RW_AUTO_FREE char *path = rw_path_join(run->dir, RW_OPCODES_FILE);
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    struct rw_scan scan = rw_scan_open(read_file(path, &file));
    size_t sorted = counts->count;
    for (struct rw_span key, list; scan.is_object && rw_scan_next(&scan, &key, &list);) {
        RW_AUTO_FREE char *name = rw_scan_string(key);
        struct rw_counted *test = find(counts->tests, sorted, name);
        if (!test) {
            test = RW_APPEND(counts->tests, counts->count);
            test->name = RW_TAKE(name);
        }
        rw_tally_free(&test->opcodes);
        struct rw_scan blocks = rw_scan_open(list);
        for (struct rw_span map; rw_scan_next(&blocks, NULL, &map);)
            add_map(&test->opcodes, map);
    }
    rw_sort(counts->tests, counts->count, sizeof *counts->tests, by_name);
}

static bool have_same_blocks(const struct rw_run_table *a, const struct rw_run_table *b)
{
    return a == b || (rw_streq(rw_json_text(a->config, "suite_hash"),
                               rw_json_text(b->config, "suite_hash")) &&
                      measures_last_block(a) == measures_last_block(b));
}

struct rw_opcode_counts rw_opcode_counts_load(const struct rw_run_table *run,
                                              const struct rw_run_set *runs)
{
    struct rw_opcode_counts counts = {0};
    bool has_summary = read_summary(&counts, run);
    for (size_t i = 0; !has_summary && i < runs->count; i++) {
        const struct rw_run_table *other = &runs->items[i].table;
        has_summary = other != run && have_same_blocks(run, other) && read_summary(&counts, other);
    }
    rw_sort(counts.tests, counts.count, sizeof *counts.tests, by_name);
    for (size_t i = 0; i < runs->count; i++)
        if (have_same_blocks(run, &runs->items[i].table))
            read_traced(&counts, &runs->items[i].table);
    return counts;
}

void rw_opcode_counts_free(struct rw_opcode_counts *counts)
{
    for (size_t i = 0; i < counts->count; i++) {
        free(counts->tests[i].name);
        free(counts->tests[i].target);
        rw_tally_free(&counts->tests[i].opcodes);
    }
    free(counts->tests);
    *counts = (struct rw_opcode_counts){0};
}
