#include "core/run/profile/fold.h"

#include "core/base/child.h"
#include "core/base/file.h"
#include "core/run/profile/pprof.h"
#include "core/runtime/protobuf.h"

#include <string.h>

/* Both profilers list a sample's frames from the leaf on. Zeroed is empty. */
struct frames {
    struct rw_span *names;
    size_t count;
};

/* Leaves `frames` empty. */
static void add_sample(struct rw_folded *folded, struct frames *frames, uint64_t samples)
{
    RW_AUTO_BUF struct rw_buf stack = {0};
    while (frames->count)
        rw_stack_push(&stack, frames->names[--frames->count]);
    if (stack.length && samples)
        rw_folded_add(folded, stack.data, (double)samples);
    free(RW_TAKE(frames->names));
}

void rw_fold_perf_script(struct rw_folded *folded, struct rw_span script)
{
    struct frames frames = {0};
    for (size_t at = 0; at < script.length;) {
        const char *end = memchr(script.data + at, '\n', script.length - at);
        size_t length = end ? (size_t)(end - script.data) - at : script.length - at;
        struct rw_span line = rw_span_trim((struct rw_span){script.data + at, length});
        const char *space = line.length ? memchr(line.data, ' ', line.length) : NULL;
        if (space)
            *RW_APPEND(frames.names, frames.count) =
                (struct rw_span){space + 1, line.length - (size_t)(space + 1 - line.data)};
        else
            add_sample(folded, &frames, 1);
        at += length + 1;
    }
    add_sample(folded, &frames, 1);
}

/* ---- pprof ---- */

/* These are field numbers of pprof's profile.proto. */
enum { SAMPLES = 2, LOCATIONS = 4, FUNCTIONS = 5, STRINGS = 6 };
enum { ID = 1, SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { LOCATION_LINES = 4, LINE_FUNCTION = 1, FUNCTION_NAME = 2 };

struct table {
    struct entry {
        uint64_t id;
        struct rw_span bytes;
    } * entries;
    size_t count;
};

/* The first number of a field, which may be a packed list. It is 0 if there is none. */
static uint64_t integer_in(struct rw_span message, uint64_t number)
{
    for (struct rw_proto_field field; rw_proto_take_field(&message, &field);)
        if (field.number == number &&
            (!field.has_bytes || rw_proto_take_varint(&field.bytes, &field.integer)))
            return field.integer;
    return 0;
}

static int by_id(const void *a, const void *b)
{
    uint64_t left = ((const struct entry *)a)->id, right = ((const struct entry *)b)->id;
    return (left > right) - (left < right);
}

/* The caller frees the entries. */
static struct table table_of(struct rw_span profile, uint64_t number)
{
    struct table table = {0};
    for (struct rw_proto_field field; rw_proto_take_field(&profile, &field);) {
        if (field.number != number || !field.has_bytes)
            continue;
        uint64_t id = number == STRINGS ? table.count : integer_in(field.bytes, ID);
        *RW_APPEND(table.entries, table.count) = (struct entry){id, field.bytes};
    }
    rw_sort(table.entries, table.count, sizeof *table.entries, by_id);
    return table;
}

static struct rw_span look_up(const struct table *table, uint64_t id)
{
    const struct entry *found = table->count ? bsearch(&(struct entry){.id = id}, table->entries,
                                                       table->count, sizeof *found, by_id)
                                             : NULL;
    return found ? found->bytes : rw_span_of("");
}

struct tables {
    struct table locations, functions, strings;
};

/* A location has one line for each function that was inlined there, the innermost first. */
static void add_location(struct frames *frames, const struct tables *tables, uint64_t id)
{
    struct rw_span location = look_up(&tables->locations, id);
    size_t before = frames->count;
    for (struct rw_proto_field line; rw_proto_take_field(&location, &line);) {
        if (line.number != LOCATION_LINES || !line.has_bytes)
            continue;
        struct rw_span function =
            look_up(&tables->functions, integer_in(line.bytes, LINE_FUNCTION));
        struct rw_span name = look_up(&tables->strings, integer_in(function, FUNCTION_NAME));
        if (name.length)
            *RW_APPEND(frames->names, frames->count) = name;
    }
    if (frames->count == before)
        *RW_APPEND(frames->names, frames->count) = rw_span_of("[unknown]");
}

static void fold_sample(struct rw_folded *folded, const struct tables *tables,
                        struct rw_span sample)
{
    struct frames frames = {0};
    uint64_t samples = integer_in(sample, SAMPLE_VALUES);
    for (struct rw_proto_field field; rw_proto_take_field(&sample, &field);) {
        if (field.number != SAMPLE_LOCATIONS)
            continue;
        if (!field.has_bytes)
            add_location(&frames, tables, field.integer);
        for (uint64_t id; field.has_bytes && rw_proto_take_varint(&field.bytes, &id);)
            add_location(&frames, tables, id);
    }
    add_sample(folded, &frames, samples);
}

bool rw_fold_pprof(struct rw_folded *folded, struct rw_span profile)
{
    struct tables tables = {table_of(profile, LOCATIONS), table_of(profile, FUNCTIONS),
                            table_of(profile, STRINGS)};
    for (struct rw_proto_field field; rw_proto_take_field(&profile, &field);)
        if (field.number == SAMPLES && field.has_bytes)
            fold_sample(folded, &tables, field.bytes);
    free(tables.locations.entries);
    free(tables.functions.entries);
    free(tables.strings.entries);
    return profile.length == 0;
}

/* ---- the files ---- */

static int fold_file(const struct rw_plan_profiler *profiler, const char *path,
                     struct rw_folded *folded, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf content = {0};
    if (profiler->preset->writes_pprof) {
        if (rw_pprof_read(path, &content, err) < 0)
            return -1;
        return rw_fold_pprof(folded, rw_span_of_buf(&content))
                   ? 0
                   : rw_fail(err, EINVAL, "it is damaged, or no pprof profile");
    }
    /* Looking for inlined functions would take minutes. The file may belong to `results_owner`. */
    if (rw_exec(RW_ARGV(profiler->program, "script", "--fields=ip,sym", "--no-inline", "--force",
                        "--input", path),
                &(struct rw_exec_options){.output = &content, .cancellable = true}, err) < 0)
        return -1;
    rw_fold_perf_script(folded, rw_span_of_buf(&content));
    return 0;
}

int rw_fold_profiles(const struct rw_plan_profiler *profiler, const char *test,
                     const char *from_run_dir, const char *to_run_dir, struct rw_error *err)
{
    for (size_t number = 1;; number++) {
        RW_AUTO_FREE char *from =
            rw_profile_path(from_run_dir, test, profiler->preset->suffix, number);
        RW_AUTO_FREE char *to = rw_profile_path(to_run_dir, test, RW_FOLDED_SUFFIX, number);
        RW_AUTO_FOLDED struct rw_folded folded = {0};
        if (!rw_exists(from))
            return 0;
        if (fold_file(profiler, from, &folded, err) < 0)
            return rw_wrap(err, "reading %s", from);
        if (rw_folded_save(&folded, to, err) < 0)
            return -1;
    }
}
