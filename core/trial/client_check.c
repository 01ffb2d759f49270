#include "core/trial/client_check.h"

#include "core/base/secrets/secrets.h"
#include "core/base/units.h"
#include "core/json/write.h"
#include "results/render/table.h"

#include <math.h>
#include <string.h>

/* One round has the first executions, and the other the repeats. */
#define ROUNDS 2

void rw_client_check_free(struct rw_client_check *check)
{
    free(check->client);
    free(check->runtime);
    free(check->strategies);
}

bool rw_client_check_has(const struct rw_client_check *check, enum rw_soundness_verdict verdict)
{
    for (size_t i = 0; i < check->count; i++)
        if (check->strategies[i].verdict == verdict)
            return true;
    return false;
}

static enum rw_status try_all(struct rw_subject *subject, const char *const names[],
                              struct rw_client_check *check, struct rw_error *err)
{
    const struct rw_plan *plan = subject->plan;
    for (size_t i = 0; names[i]; i++) {
        RW_AUTO_PLUGIN struct rw_plugin plugin = {0};
        if (rw_plugin_load(names[i], plan->plugin_dirs, &plugin, err) < 0)
            return RW_REFUSED;
    }
    check->client = rw_strdup(plan->instances->client->name);
    check->runtime = rw_strdup(plan->runtime);
    RW_AUTO_PLUGIN_SET struct rw_plugin_set all = {0};
    rw_plugin_load_all(plan->plugin_dirs, &all);
    for (const struct rw_plugin *plugin = all.items; plugin < all.items + all.count; plugin++)
        if ((!*names || rw_list_has(names, plugin->strategy.name)) &&
            rw_soundness_judge(subject, plugin, ROUNDS, RW_APPEND(check->strategies, check->count),
                               err) < 0)
            return RW_FAILED;
    if (rw_client_check_has(check, RW_SOUND) || rw_client_check_has(check, RW_UNSOUND))
        return RW_DONE;
    return rw_fail(err, ENOTSUP, "no strategy could be tried: %s",
                   check->count ? check->strategies->reason.message : "no plugin loads");
}

enum rw_status rw_client_check_run(const struct rw_subject_spec *spec, const char *const names[],
                                   struct rw_client_check *check, struct rw_error *err)
{
    struct rw_subject subject = {0};
    enum rw_status status = rw_subject_open(&subject, spec, err);
    if (status == RW_DONE)
        status = try_all(&subject, names, check, err);
    return rw_subject_close(&subject, status, err);
}

static const char *client_version(const struct rw_client_check *check)
{
    for (size_t i = 0; i < check->count; i++)
        if (*check->strategies[i].client_version)
            return check->strategies[i].client_version;
    return "";
}

/* A reason may start with the strategy's name, and may go on with the client's log. */
static void print_reason(struct rw_document *document, const struct rw_soundness *row)
{
    RW_AUTO_BUF struct rw_buf reason = {0};
    RW_AUTO_STRV struct rw_strv lines = {0};
    rw_buf_add_text(&reason, row->reason.message);
    rw_redact(&reason);
    rw_strv_split(&lines, rw_buf_text(&reason), '\n');
    for (size_t i = 0; i < lines.count; i++) {
        if (i == 0 && !rw_starts_with(lines.items[i], row->name))
            rw_document_line(document, "%s: %s", row->name, lines.items[i]);
        else
            rw_document_line(document, "%s%s", i ? "  " : "", lines.items[i]);
    }
}

void rw_client_check_print(const struct rw_client_check *check, FILE *out)
{
    static const char *const verdicts[] = {
        [RW_NOT_TRIED] = "not tried", [RW_UNSOUND] = "UNSOUND", [RW_SOUND] = "sound"};
    struct rw_document document = rw_document_new(out, "text", "");
    rw_document_line(&document, "%s (%s), runtime %s", check->client, client_version(check),
                     check->runtime);
    rw_document_write(&document, "\n");
    RW_AUTO_TABLE struct rw_table table = rw_table_new("Strategy,Verdict,Reset,Repeat/first");
    for (size_t i = 0; i < check->count; i++) {
        const struct rw_soundness *row = &check->strategies[i];
        rw_table_add(&table, RW_CELL_TEXT, row->name);
        rw_table_add(&table, RW_CELL_TEXT, verdicts[row->verdict]);
        rw_table_figure(&table, row->reset_ns > 0, "%s", rw_show_time(row->reset_ns).text);
        rw_table_figure(&table, row->repeat_ratio > 0, "%.2f", row->repeat_ratio);
    }
    rw_table_print(&table, &document);
    rw_document_write(&document, "\n");
    for (size_t i = 0; i < check->count; i++)
        print_reason(&document, &check->strategies[i]);
}

void rw_client_check_print_json(const struct rw_client_check *check, FILE *out)
{
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_object(&w, NULL);
    rw_jw_text(&w, "client", check->client);
    rw_jw_text(&w, "client_version", client_version(check));
    rw_jw_text(&w, "runtime", check->runtime);
    rw_jw_array(&w, "strategies");
    for (size_t i = 0; i < check->count; i++) {
        const struct rw_soundness *row = &check->strategies[i];
        rw_jw_object(&w, NULL);
        rw_jw_text(&w, "name", row->name);
        rw_jw_bool(&w, "tried", row->verdict != RW_NOT_TRIED);
        rw_jw_bool(&w, "sound", row->verdict == RW_SOUND);
        rw_jw_text(&w, "reason", row->reason.message);
        if (row->reset_ns > 0)
            rw_jw_int(&w, "reset_ns", row->reset_ns);
        else
            rw_jw_tree(&w, "reset_ns", NULL);
        rw_jw_double(&w, "repeat_ratio", row->repeat_ratio > 0 ? row->repeat_ratio : NAN);
        rw_jw_end_object(&w);
    }
    rw_jw_end_array(&w);
    rw_jw_end_object(&w);
    rw_redact_json(&w.text);
    (void)fprintf(out, "%s\n", rw_buf_text(&w.text));
}
