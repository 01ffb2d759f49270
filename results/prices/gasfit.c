/* evm-gasfit knows a test only by a pytest id, which it calls a fixture name. A model selects the
 * fixtures of one test function that contain certain texts, and here each workload is one model. */
#include "results/prices/gasfit.h"

#include "core/base/clock.h"
#include "core/base/file.h"

#include <ctype.h>
#include <string.h>

#define HEADING "# Written by `rewind-bench reprice --export-gasfit`."

struct model {
    const struct rw_price *price;
    char *function;          /* This is the test function in each fixture's name. */
    struct rw_strv fixtures; /* They are sorted, and each stands once. */
};

struct gasfit_files {
    const struct rw_repricing *repricing;
    bool has_several_suites;
    struct model *models;
    size_t count;
    struct rw_buf runtimes;
    struct rw_jw opcounts;
    struct rw_buf config;
};

static void free_files(struct gasfit_files *e)
{
    for (size_t i = 0; i < e->count; i++) {
        free(e->models[i].function);
        rw_strv_free(&e->models[i].fixtures);
    }
    free(e->models);
    rw_buf_free(&e->runtimes);
    rw_jw_free(&e->opcounts);
    rw_buf_free(&e->config);
}

/* ---- names ---- */

/* evm-gasfit puts functions and parameters into the names of files. */
static char *identifier(const char *text)
{
    char *name = rw_strdup(text);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '_';
    return name;
}

/* The parts of an EEST test's name: <folders><file>::<function>[<parameters>]<tail>. A step file of
 * gas-benchmarks has "__" for the colons, and its folders may be joined to the file by "_". */
struct pytest_id {
    const char *file, *file_end, *function, *function_end;
};

static bool parse_id(const char *name, struct pytest_id *id)
{
    const char *parameters = name + strcspn(name, "[");
    const char *end = strstr(name, ".py::") ? strstr(name, ".py::") : strstr(name, ".py__");
    if (!end || end > parameters)
        return false;
    const char *file = end;
    while (file > name && !rw_starts_with(file, "test_") && !strchr("./", file[-1]))
        file--;
    *id = (struct pytest_id){file, end + strlen(".py"), end + strlen(".py::"), parameters};
    return rw_starts_with(file, "test_") && end > file + strlen("test_") &&
           id->function < parameters && *parameters && strchr(parameters, ']');
}

static char *function_of(const char *workload, const char *test)
{
    struct pytest_id id;
    return parse_id(test, &id) ? rw_strndup(id.function, (size_t)(id.function_end - id.function))
                               : identifier(*workload ? workload : "unnamed");
}

/* An EEST test keeps its function and parameters, so that evm-gasfit's presets find it too. Any
 * other test becomes the parameter of a function that is named after its workload. */
static char *fixture_name(const struct model *model, const char *test, const char *suite)
{
    struct rw_buf name = {0};
    struct pytest_id id;
    if (parse_id(test, &id)) {
        const char *close = strrchr(test, ']');
        size_t tail = strlen(close + 1) - (rw_ends_with(close, ".txt") ? strlen(".txt") : 0);
        rw_buf_add(&name, test, (size_t)(id.file - test));
        rw_buf_add_text(&name, id.file > test && id.file[-1] != '/' ? "/" : "");
        rw_buf_printf(&name, "%.*s::%.*s%.*s", (int)(id.file_end - id.file), id.file,
                      (int)(close - id.function), id.function, (int)tail, close + 1);
    } else {
        rw_buf_printf(&name, "test_workloads.py::%s[%s", model->function, test);
    }
    rw_buf_printf(&name, "%s%s]", suite ? "-suite_" : "", suite ? suite : "");
    return rw_buf_take(&name);
}

/* ---- runtimes.csv and opcounts.json ---- */

/* A program reads this file, so a name stays exact where a spreadsheet's CSV would be guarded. */
static void add_field(struct rw_buf *out, const char *text)
{
    rw_buf_add_char(out, '"');
    for (const char *at = text; *at; at++)
        rw_buf_add(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    rw_buf_add_char(out, '"');
}

static void add_runtimes(struct gasfit_files *e, const char *client, const char *fixture,
                         const struct rw_row *row)
{
    for (size_t i = 0; i < row->series.count; i++) {
        add_field(&e->runtimes, client);
        rw_buf_add_char(&e->runtimes, ',');
        add_field(&e->runtimes, fixture);
        rw_buf_printf(&e->runtimes, ",%.6f\n", row->series.items[i].time_ns / (double)RW_MS);
    }
}

/* evm-gasfit wants the target among the opcodes, even if it is none. */
static void add_opcounts(struct gasfit_files *e, const char *fixture, const char *operation,
                         const struct rw_operation_test *test)
{
    const struct rw_tally *opcodes = &test->counted->opcodes;
    rw_jw_object(&e->opcounts, fixture);
    rw_jw_double(&e->opcounts, "opcount", test->operations);
    if (rw_counted_times(test->counted, operation) == 0)
        rw_jw_double(&e->opcounts, operation, test->operations);
    for (size_t i = 0; i < opcodes->count; i++)
        rw_jw_int(&e->opcounts, opcodes->items[i].name, opcodes->items[i].value);
    rw_jw_end_object(&e->opcounts);
}

static const char *suite_of(const struct rw_priced_client *client)
{
    return rw_json_text(client->first->table.config, "suite_hash");
}

static void add_model(struct gasfit_files *e, const struct rw_price *price)
{
    const struct rw_operation *target = &price->cost->operation;
    struct model *model = RW_APPEND(e->models, e->count);
    *model = (struct model){.price = price,
                            .function = function_of(price->name, target->tests[0].row->name)};
    for (size_t c = 0; c < e->repricing->client_count; c++) {
        const struct rw_priced_client *client = &e->repricing->clients[c];
        if (!price->costs[c] || !rw_streq(price->costs[c]->operation.name, target->name))
            continue;
        const struct rw_operation *operation = &price->costs[c]->operation;
        for (size_t i = 0; i < operation->count; i++) {
            const struct rw_operation_test *test = &operation->tests[i];
            RW_AUTO_FREE char *fixture = fixture_name(
                model, test->row->name, e->has_several_suites ? suite_of(client) : NULL);
            add_runtimes(e, client->first->label, fixture, test->row);
            if (rw_list_has(rw_strv_view(&model->fixtures), fixture))
                continue;
            rw_strv_add(&model->fixtures, fixture);
            add_opcounts(e, fixture, target->name, test);
        }
    }
    rw_strv_sort(&model->fixtures);
}

/* ---- config.yaml ---- */

/* A JSON string is a YAML string too. */
static void add_quoted(struct rw_buf *out, const char *before, const char *text, const char *after)
{
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_jw_text(&w, NULL, text);
    rw_buf_printf(out, "%s%s%s", before, w.text.data, after);
}

/* The filter is how the model's fixtures all start and end. A fixture of another model that has
 * both texts too is shut out by its name. */
static void add_filter(struct gasfit_files *e, const struct model *model)
{
    const char *first = model->fixtures.items[0];
    const char *start = strstr(first, ".py::");
    const char *end = first + strlen(first);
    size_t head = (size_t)(end - start);
    size_t tail = head;
    for (size_t i = 1; i < model->fixtures.count; i++) {
        const char *other = strstr(model->fixtures.items[i], ".py::");
        size_t length = strlen(other);
        while (strncmp(start, other, head) != 0 || (start[head] & 0xc0) == 0x80)
            head--;
        while (tail > length || !rw_ends_with(other, end - tail) ||
               (*(end - tail) & 0xc0) == 0x80 || *(end - tail) == '!')
            tail--;
    }
    RW_AUTO_FREE char *prefix = rw_strndup(start, head);
    add_quoted(&e->config, "      filter_by: [", prefix, "");
    add_quoted(&e->config, ", ", end - tail, "");
    for (const struct model *other = e->models; other < e->models + e->count; other++) {
        bool is_rival = other != model && rw_streq(other->function, model->function);
        for (size_t i = 0; is_rival && i < other->fixtures.count; i++) {
            const char *fixture = other->fixtures.items[i];
            if (!strstr(fixture, prefix) || !strstr(fixture, end - tail))
                continue;
            RW_AUTO_FREE char *negated = rw_format("!%s", fixture);
            add_quoted(&e->config, ", ", negated, "");
        }
    }
    rw_buf_add_text(&e->config, "]\n");
}

/* The names are in lower case, so none is one of evm-gasfit's own parameters. */
static void add_parameters(struct gasfit_files *e, struct rw_strv *names)
{
    rw_buf_add_text(&e->config, "new_params:\n");
    for (size_t i = 0; i < e->count; i++) {
        const struct rw_price *price = e->models[i].price;
        RW_AUTO_FREE char *stem = identifier(price->name);
        if (*stem && !rw_list_has(rw_strv_view(names), stem))
            rw_strv_add(names, stem);
        else
            rw_strv_addf(names, "%s-%zu", stem, i + 1);
        RW_AUTO_FREE char *gas = rw_format(": %.0f\n", price->cost->operation.gas);
        add_quoted(&e->config, "  ", names->items[i],
                   price->cost->operation.gas > 0 ? gas : ": null\n");
    }
}

static void write_config(struct gasfit_files *e)
{
    const struct rw_repricing *r = e->repricing;
    struct rw_buf *out = &e->config;
    rw_buf_printf(out, HEADING "\nversion: 1\nanchor_rate: %.1f\nclients:\n",
                  r->anchor_mgas_per_s * 1e6);
    for (size_t c = 0; c < r->client_count; c++)
        add_quoted(out, "  - ", r->clients[c].first->label, "\n");
    rw_buf_add_text(out, "gas_costs:\n  fork: osaka\n"
                         "# This takes the loop off. It needs EEST's tests of the loop's opcodes.\n"
                         "glue_adjustment:\n  enabled: false\n"
                         "output:\n  plots: false\n");
    RW_AUTO_STRV struct rw_strv parameters = {0};
    add_parameters(e, &parameters);
    rw_buf_add_text(out, "models:\n  custom:\n");
    for (size_t i = 0; i < e->count; i++) {
        const struct model *model = &e->models[i];
        add_quoted(out, "    - test_name: ", model->function, "\n");
        add_filter(e, model);
        add_quoted(out, "      target_operation: ", model->price->cost->operation.name, "\n");
        add_quoted(out, "      model_params: {target_coef: ", rw_strv_view(&parameters)[i], "}\n");
    }
}

/* ---- the files ---- */

static enum rw_status save(struct gasfit_files *e, const char *dir, struct rw_error *err)
{
    /* The config comes first, since it marks the other two as ours. */
    const struct {
        const char *name;
        const struct rw_buf *content;
    } files[] = {{"config.yaml", &e->config},
                 {"runtimes.csv", &e->runtimes},
                 {"opcounts.json", &e->opcounts.text}};
    RW_AUTO_FREE char *config_path = rw_path_join(dir, files[0].name);
    RW_AUTO_BUF struct rw_buf earlier = {0};
    bool is_ours = rw_file_read(config_path, &earlier, NULL) == 0 &&
                   rw_starts_with(rw_buf_text(&earlier), HEADING);
    for (size_t i = 0; !is_ours && i < RW_COUNT(files); i++)
        if (rw_exists_in(dir, files[i].name))
            return rw_refuse(err, "%s has a %s that is no earlier export's: name another folder",
                             dir, files[i].name);
    if (rw_make_dirs(dir, err) < 0)
        return RW_FAILED;
    for (size_t i = 0; i < RW_COUNT(files); i++) {
        RW_AUTO_FREE char *path = rw_path_join(dir, files[i].name);
        if (rw_file_replace(path, files[i].content->data, files[i].content->length, err) < 0)
            return RW_FAILED;
    }
    return RW_DONE;
}

enum rw_status rw_gasfit_export(const struct rw_repricing *repricing, const char *dir,
                                struct rw_error *err)
{
    __attribute__((cleanup(free_files))) struct gasfit_files e = {.repricing = repricing};
    if (!*dir || (rw_exists(dir) && !rw_is_dir(dir)))
        return rw_refuse(err, "'%s' is not a folder", dir);
    for (size_t c = 1; c < repricing->client_count; c++)
        e.has_several_suites |=
            !rw_streq(suite_of(&repricing->clients[c]), suite_of(repricing->clients));
    rw_buf_add_text(&e.runtimes, "client_name,fixture_name,test_runtime_ms\n");
    rw_jw_object(&e.opcounts, NULL);
    for (size_t i = 0; i < repricing->count; i++)
        if (repricing->prices[i].cost)
            add_model(&e, &repricing->prices[i]);
    rw_jw_end_object(&e.opcounts);
    if (e.count == 0)
        return rw_refuse(err, "there is nothing to export: no workload has opcode counts and a "
                              "target operation");
    write_config(&e);
    return save(&e, dir, err);
}
