/* One file of fixtures. It is scanned in place, and checked only if the filter selects from it. */
#include "suites/eest/eest.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/sha256.h"
#include "suites/eest/lines.h"
#include "suites/opcodes.h"

#include <string.h>
#include <strings.h>

/* Gnosis Chain pays the base fee to this account, where Ethereum burns it. */
#define GNOSIS_FEE_COLLECTOR "0x1559000000000000000000000000000000000000"

enum format { OTHER, ENGINE_X, STATEFUL, PLAIN };

/* A fixture's members, found in one pass. */
struct members {
    struct rw_span info, payloads, setup_payloads, snapshot_hash, start_hash;
    struct rw_span config, network, header, pre, post;
};

static struct members find_members(struct rw_span fixture)
{
    struct members m = {0};
    const struct rw_scan_wanted wanted[] = {
        {"_info", &m.info},
        {"engineNewPayloads", &m.payloads},
        {"setupEngineNewPayloads", &m.setup_payloads},
        {"snapshotBlockHash", &m.snapshot_hash},
        {"startBlockHash", &m.start_hash},
        {"config", &m.config},
        {"network", &m.network},
        {"genesisBlockHeader", &m.header},
        {"pre", &m.pre},
        {"postState", &m.post},
    };
    rw_scan_members(fixture, wanted, RW_COUNT(wanted));
    return m;
}

static struct rw_span format_name(struct rw_span info)
{
    struct rw_span name = rw_scan_member(info, "fixture-format");
    return name.data ? name : rw_scan_member(info, "fixture_format");
}

static enum format format_of(struct rw_span info)
{
    struct rw_span name = rw_scan_inside(format_name(info));
    if (rw_span_is(name, "blockchain_test_engine_x"))
        return ENGINE_X;
    if (rw_span_is(name, "blockchain_test_stateful_engine"))
        return STATEFUL;
    return rw_span_is(name, "blockchain_test_engine") ? PLAIN : OTHER;
}

static const char *name_of(const char *id)
{
    return rw_starts_with(id, "tests/") ? id + strlen("tests/") : id;
}

static void copy_text(struct rw_jw *w, struct rw_span info, const char *key)
{
    RW_AUTO_FREE char *text = rw_scan_string(rw_scan_member(info, key));
    rw_jw_text_if(w, key, text);
}

static void describe_test(struct rw_test *test, struct rw_span info)
{
    RW_AUTO_FREE char *counts = rw_opcodes_sum(rw_scan_member(info, "opcode_count"));
    struct rw_span metadata = rw_scan_member(info, "metadata");
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_jw_object(&w, NULL);
    rw_jw_raw(&w, "fixture-format", format_name(info));
    copy_text(&w, info, "hash");
    if (counts)
        rw_jw_raw(&w, "opcode_count", rw_span_of(counts));
    copy_text(&w, info, "comment");
    copy_text(&w, info, "filling-transition-tool");
    copy_text(&w, info, "description");
    copy_text(&w, info, "url");
    if (rw_scan_type(metadata) == '{')
        rw_jw_reformat(&w, "metadata", metadata);
    rw_jw_end_object(&w);
    test->eest_info_json = rw_buf_take(&w.text);
    test->opcode_count_json = rw_opcodes_sum(rw_scan_member(metadata, "opcode_counts"));
    if (!test->opcode_count_json)
        test->opcode_count_json = RW_TAKE(counts);
}

static char *compact(struct rw_span json)
{
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_jw_reformat(&w, NULL, json.data ? json : rw_span_of("null"));
    return rw_buf_take(&w.text);
}

/* A plain fixture carries its genesis. Those with the same header and rules form a group, whose
 * file is written here in the form of a `pre_alloc` file. */
static int make_own_group(const char *dir, const struct members *m, struct rw_fixture *fixture,
                          struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_jw_object(&w, NULL);
    rw_jw_raw(&w, "network", m->network);
    rw_jw_raw(&w, "config", rw_span_of(fixture->config_json));
    rw_jw_reformat(&w, "genesis", m->header);
    fixture->alloc_path =
        rw_format("%s/0x%.16s.json", dir, rw_sha256_of(w.text.data, w.text.length).text);
    if (rw_exists(fixture->alloc_path))
        return 0;
    rw_jw_raw(&w, "pre", m->pre);
    rw_jw_end_object(&w);
    return rw_jw_save(&w, fixture->alloc_path, err);
}

/* The payloads that come before a stateful fixture's own; they point into `mapping`. */
static int add_shared_setup(const struct rw_eest *eest, const char *id, const struct members *m,
                            struct rw_mapping *mapping, struct rw_entries *entries,
                            struct rw_error *err)
{
    RW_AUTO_FREE char *start = rw_scan_string(m->start_hash);
    RW_AUTO_FREE char *snapshot = rw_scan_string(m->snapshot_hash);
    if (!rw_has_text(start))
        return 0;
    const struct rw_shared_setup *setup = rw_eest_find_setup(eest, start);
    if (setup) {
        struct rw_span json;
        if (rw_eest_map(setup->path, mapping, &json, err) < 0)
            return -1;
        return rw_entries_add(entries, rw_scan_member(json, "engineNewPayloads"), err);
    }
    if (!snapshot || strcasecmp(start, snapshot) != 0)
        rw_warn("no pre_run file leads to block %s, where %s starts", start, id);
    return 0;
}

static void drop_entries(struct rw_entries *entries)
{
    free(entries->items);
}

static int add_fixture(struct rw_eest *eest, const char *id, enum format format,
                       const struct members *m, struct rw_error *err)
{
    __attribute__((cleanup(drop_entries))) struct rw_entries entries = {0};
    RW_AUTO_UNMAP struct rw_mapping shared = {0};
    if (format == STATEFUL && (add_shared_setup(eest, id, m, &shared, &entries, err) < 0 ||
                               rw_entries_add(&entries, m->setup_payloads, err) < 0))
        return -1;
    size_t setup_count = entries.count;
    if (rw_entries_add(&entries, m->payloads, err) < 0)
        return -1;
    if (entries.count == setup_count)
        return rw_fail(err, ENOTSUP, "it has no payloads");
    if (format == STATEFUL &&
        !rw_scan_inside(rw_scan_member(entries.items[0].params[0], "parentHash")).length)
        return rw_fail(err, ENOTSUP, "its first payload has no parentHash");
    if (format == PLAIN && (!m->network.data || !m->header.data || !m->pre.data))
        return rw_fail(err, ENOTSUP, "it lacks network, genesisBlockHeader or pre");
    if (rw_scan_member(m->post, GNOSIS_FEE_COLLECTOR).data &&
        !rw_scan_member(m->pre, GNOSIS_FEE_COLLECTOR).data)
        rw_warn("the fixture %s pays fees as Gnosis Chain does; an Ethereum client will find its "
                "state roots wrong",
                id);

    const char *dir = eest->build->suite->scratch_dir;
    struct rw_fixture *fixture = RW_APPEND(eest->fixtures, eest->fixture_count);
    fixture->id = rw_strdup(id);
    fixture->config_json = compact(m->config);
    fixture->test = rw_test_new(name_of(id));
    describe_test(&fixture->test, m->info);
    if (format == PLAIN && make_own_group(dir, m, fixture, err) < 0)
        return -1;
    return rw_entries_write(&entries, format == STATEFUL ? setup_count : entries.count - 1,
                            format == STATEFUL, dir, &fixture->test, err);
}

/* Fixtures of other formats hold no Engine API calls, or need a second client to sync from. */
static int read_fixture(struct rw_eest *eest, const char *id, struct rw_span fixture,
                        struct rw_error *err)
{
    struct members members = find_members(fixture);
    enum format format = format_of(members.info);
    if (format != OTHER)
        return add_fixture(eest, id, format, &members, err);
    struct rw_span name = rw_scan_inside(format_name(members.info));
    if (!members.payloads.data || rw_span_is(name, "blockchain_test_sync"))
        return 0;
    RW_AUTO_FREE char *shown = rw_excerpt(name, 80);
    return rw_fail(err, ENOTSUP, "it has payloads, but its fixture-format '%s' is not known",
                   shown);
}

static int read_fixtures(struct rw_eest *eest, struct rw_span file, struct rw_error *err)
{
    struct rw_build *build = eest->build;
    bool checked = false;
    struct rw_span last = {0};
    struct rw_scan scan = rw_scan_open(file);
    for (struct rw_span key, value; rw_scan_next(&scan, &key, &value); last = value) {
        RW_AUTO_FREE char *id = rw_scan_string(key);
        if (rw_streq(id, "engineNewPayloads") ||
            (!scan.is_object && rw_scan_member(value, "engineNewPayloads").data))
            return rw_fail(err, EINVAL,
                           "it has payloads, but is not an object from ids to fixtures");
        if (id && !rw_filter_matches(build->filter, id) &&
            !rw_filter_matches(build->filter, name_of(id))) {
            build->candidate_count++;
            continue;
        }
        if (!checked && rw_scan_check(file, err) < 0)
            return -1;
        checked = true;
        if (id && read_fixture(eest, id, value, err) < 0)
            return rw_wrap(err, "fixture %s", id);
    }
    /* A file that is cut short may have lost a fixture that the filter selects. A cut shows in the
     * last fixture, so the others need no check. */
    if (checked ||
        (scan.is_object && *scan.end == '}' && last.data &&
         rw_scan_check((struct rw_span){last.data, (size_t)(scan.end - last.data)}, NULL) == 0))
        return 0;
    return rw_scan_check(file, err);
}

int rw_eest_read_file(struct rw_eest *eest, const char *path, struct rw_error *err)
{
    RW_AUTO_UNMAP struct rw_mapping mapping = {0};
    struct rw_span file;
    size_t count_before = eest->fixture_count;
    if (rw_eest_map(path, &mapping, &file, err) < 0)
        return -1;
    if (read_fixtures(eest, file, err) < 0)
        return rw_wrap(err, "%s", path);
    for (size_t i = count_before; i < eest->fixture_count; i++)
        eest->fixtures[i].file = path;
    return 0;
}

void rw_fixture_free(struct rw_fixture *fixture)
{
    rw_test_free(&fixture->test);
    free(fixture->id);
    free(fixture->config_json);
    free(fixture->alloc_path);
    *fixture = (struct rw_fixture){0};
}
