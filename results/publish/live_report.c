#include "results/publish/live_report.h"

#include "core/base/file.h"
#include "core/json/scan.h"
#include "results/model/layout.h"
#include "results/read/journal.h"

struct totals {
    uint64_t passed, failed, gas, time_ns;
};

static void write_run(struct rw_jw *w, const cJSON *config)
{
    const cJSON *instance = rw_json_get(config, "instance");
    const cJSON *labels = rw_json_at(config, "metadata.labels");
    const char *status = rw_json_text(config, "status");
    rw_jw_int(w, "timestamp", rw_json_int(config, "timestamp"));
    if (status)
        rw_jw_int(w, "timestamp_end", rw_json_int(config, "timestamp_end"));
    rw_jw_text_if(w, "suite_hash", rw_json_text(config, "suite_hash"));
    rw_jw_text(w, "status", status ? status : "running");
    rw_jw_text_if(w, "termination_reason", rw_json_text(config, "termination_reason"));
    rw_jw_text(w, "instance_id", rw_json_text(instance, "id"));
    for (const char *const *key = RW_ARGV("client", "image", "rollback_strategy"); *key; key++)
        rw_jw_text(w, *key, rw_json_text(instance, *key));
    if (labels)
        rw_jw_tree(w, "metadata", labels);
    rw_jw_tree(w, "config", config);
}

/* A test's figures are those of the sample that stands for it in result.json. */
static int write_test(struct rw_jw *w, struct rw_journal *journal,
                      const struct rw_journal_item *test, struct totals *totals,
                      struct rw_error *err)
{
    const struct rw_journal_line *chosen = rw_journal_chosen(test);
    if (!chosen)
        return 0;
    bool passed = chosen->verdict == RW_VERDICT_OK;
    *(passed ? &totals->passed : &totals->failed) += 1;
    rw_jw_object(w, test->name);
    rw_jw_bool(w, "passed", passed);
    struct rw_span line = {0};
    uint64_t gas = 0;
    if (passed && rw_journal_read(journal, chosen, &line, err) < 0)
        return -1;
    if (passed && rw_parse_u64(rw_scan_member(rw_scan_member(line, "sample"), "gas"), 10, &gas)) {
        rw_jw_uint(w, "gas_used", gas);
        rw_jw_int(w, "gas_used_duration_ns", chosen->time_ns);
        totals->gas += gas;
        totals->time_ns += (uint64_t)chosen->time_ns;
    }
    rw_jw_end_object(w);
    return 0;
}

static int write_tests(struct rw_jw *w, const char *run_dir, struct rw_error *err)
{
    RW_AUTO_JOURNAL struct rw_journal journal = {0};
    RW_AUTO_JW struct rw_jw tests = {.compact = true};
    struct totals totals = {0};
    if (rw_journal_load(&journal, run_dir, err) < 0)
        return -1;
    rw_jw_object(&tests, NULL);
    for (size_t i = 0; i < journal.test_count; i++)
        if (write_test(&tests, &journal, &journal.tests[i], &totals, err) < 0)
            return -1;
    rw_jw_end_object(&tests);
    rw_jw_uint(w, "tests_total", journal.test_count);
    rw_jw_uint(w, "tests_passed", totals.passed);
    rw_jw_uint(w, "tests_failed", totals.failed);
    rw_jw_uint(w, "total_gas_used", totals.gas);
    rw_jw_uint(w, "total_gas_used_duration_ns", totals.time_ns);
    if (w->text.length + sizeof ",\"tests\":}" + tests.text.length <= RW_LIVE_REPORT_MAX_BYTES)
        rw_jw_raw(w, "tests", rw_span_of_buf(&tests.text));
    return 0;
}

/* The config is read first, so a report that calls the run ended has all of its samples. */
static int write_report(struct rw_jw *w, const char *discovery_path, const char *run_dir,
                        struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(run_dir, RW_CONFIG_FILE);
    RW_AUTO_FREE char *run_id = rw_layout_run_id(run_dir);
    RW_AUTO_JSON cJSON *config = NULL;
    if (rw_json_load(path, &config, err) < 0)
        return -1;
    rw_jw_object(w, NULL);
    rw_jw_text(w, "discovery_path", discovery_path);
    rw_jw_text(w, "run_id", run_id);
    write_run(w, config);
    if (write_tests(w, run_dir, err) < 0)
        return -1;
    rw_jw_end_object(w);
    return 0;
}

int rw_live_report_send(struct rw_http *http, const struct rw_live_server *server,
                        const char *run_dir, struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw report = {.compact = true};
    if (write_report(&report, server->discovery_path, run_dir, err) < 0)
        return -1;
    RW_AUTO_FREE char *url = rw_format("%s%sapi/v1/ingest/runs", server->endpoint,
                                       rw_ends_with(server->endpoint, "/") ? "" : "/");
    const struct rw_http_request request = {.method = "POST",
                                            .url = url,
                                            .headers = RW_ARGV("Content-Type: application/json"),
                                            .body = rw_span_of_buf(&report.text),
                                            .bearer_token = server->token,
                                            .timeout_ns = server->timeout_ns};
    RW_AUTO_RESPONSE struct rw_http_response response = {0};
    if (rw_http_send(http, &request, &response, err) < 0)
        return -1;
    /* The answer is not quoted, since it may repeat the token. */
    if (response.status / 100 != 2)
        return rw_fail(err, EPROTO, "the server answered with HTTP %d%s", response.status,
                       response.status == 401 ? "; check the token" : "");
    return 0;
}
