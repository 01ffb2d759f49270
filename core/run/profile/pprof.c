/* A profile is a list of samples and four tables, whose entries refer to each other by number. Both
 * profiles are copied into a new one, in which equal entries are one entry, under new numbers. */
#include "core/run/profile/pprof.h"

#include "core/base/file.h"
#include "core/runtime/protobuf.h"

#include <archive.h>
#include <archive_entry.h>
#include <search.h>
#include <string.h>

#define MAX_PROFILE_BYTES (256 << 20)
#define BLOCK_BYTES 16384

/* ---- the format ---- */

/* This says what a field holds. An entry of a table refers only to the tables before its own. */
enum kind { PLAIN, STRING, MAPPING, FUNCTION, LOCATION, VALUE_TYPE, LABEL, LINE, SAMPLE, PROFILE };
enum { TABLES_END = LOCATION + 1, FIELDS_END = 16 };
/* These are the field numbers of an entry's id, and of some of the profile's fields. */
enum { ID = 1, SAMPLE_TYPES = 1, SAMPLES = 2, DURATION = 10 };

static const uint64_t table_fields[TABLES_END] = {
    [STRING] = 6, [MAPPING] = 3, [FUNCTION] = 5, [LOCATION] = 4};

/* For each message, by field number: the table that it refers to, or the message that it holds. */
static const enum kind fields[PROFILE + 1][FIELDS_END] = {
    [MAPPING] = {[5] = STRING, [6] = STRING},
    [FUNCTION] = {[2] = STRING, [3] = STRING, [4] = STRING},
    [LOCATION] = {[2] = MAPPING, [4] = LINE},
    [VALUE_TYPE] = {[1] = STRING, [2] = STRING},
    [LABEL] = {[1] = STRING, [2] = STRING, [4] = STRING},
    [LINE] = {[1] = FUNCTION},
    [SAMPLE] = {[1] = LOCATION, [3] = LABEL},
    [PROFILE] = {[SAMPLE_TYPES] = VALUE_TYPE,
                 [SAMPLES] = SAMPLE,
                 [7] = STRING,
                 [8] = STRING,
                 [11] = VALUE_TYPE,
                 [13] = STRING,
                 [14] = STRING,
                 [15] = STRING},
};

/* ---- numbering ---- */

/* A dictionary is a tsearch(3) tree of these, each in one allocation with its key. */
struct numbered {
    struct rw_span key;
    uint64_t id;
};

static int by_key(const void *a, const void *b)
{
    struct rw_span left = ((const struct numbered *)a)->key;
    struct rw_span right = ((const struct numbered *)b)->key;
    if (left.length != right.length)
        return left.length < right.length ? -1 : 1;
    return memcmp(left.data, right.data, left.length);
}

static const struct numbered *look_up(void *const *dictionary, struct rw_span key)
{
    struct numbered **found =
        (struct numbered **)tfind(&(struct numbered){.key = key}, dictionary, by_key);
    return found ? *found : NULL;
}

/* Returns the id that the key has already, or else gives it `id`. */
static uint64_t enter(void **dictionary, struct rw_span key, uint64_t id)
{
    const struct numbered *known = look_up(dictionary, key);
    if (known)
        return known->id;
    struct numbered *entry = rw_alloc(1, sizeof *entry + key.length);
    *entry = (struct numbered){{memcpy(entry + 1, key.data, key.length), key.length}, id};
    if (!tsearch(entry, dictionary, by_key))
        rw_out_of_memory();
    return id;
}

static struct rw_span key_of(const uint64_t *id)
{
    return (struct rw_span){(const char *)id, sizeof *id};
}

/* ---- merging ---- */

struct merger {
    struct rw_buf profile;
    struct rw_buf sample_types; /* They are those of the first profile. */
    uint64_t duration_ns;
    struct table {
        void *by_content;
        void *by_old_id; /* It holds the ids of the profile that is being copied. */
        uint64_t count;
    } tables[TABLES_END];
};

static void free_merger(struct merger *m)
{
    rw_buf_free(&m->profile);
    rw_buf_free(&m->sample_types);
    for (enum kind kind = STRING; kind <= LOCATION; kind++) {
        tdestroy(m->tables[kind].by_content, free);
        tdestroy(m->tables[kind].by_old_id, free);
    }
}

/* In every table, 0 stands for nothing: for no entry, or for the empty string. */
static bool copy_reference(const struct table *table, uint64_t number, uint64_t id,
                           struct rw_buf *out)
{
    const struct numbered *entry = look_up(&table->by_old_id, key_of(&id));
    rw_proto_add_integer(out, number, entry ? entry->id : 0);
    return entry || id == 0;
}

static bool copy_message(const struct merger *m, enum kind kind, struct rw_span message,
                         uint64_t *id, struct rw_buf *out);

static bool copy_field(const struct merger *m, enum kind parent, struct rw_proto_field field,
                       struct rw_buf *out)
{
    enum kind kind = field.number < FIELDS_END ? fields[parent][field.number] : PLAIN;
    if (kind == PLAIN) {
        if (field.has_bytes)
            rw_proto_add_bytes(out, field.number, field.bytes);
        else
            rw_proto_add_integer(out, field.number, field.integer);
        return true;
    }
    if (kind > LOCATION) {
        RW_AUTO_BUF struct rw_buf inner = {0};
        bool whole = field.has_bytes && copy_message(m, kind, field.bytes, NULL, &inner);
        rw_proto_add_bytes(out, field.number, rw_span_of_buf(&inner));
        return whole;
    }
    if (!field.has_bytes)
        return copy_reference(&m->tables[kind], field.number, field.integer, out);
    for (uint64_t id; rw_proto_take_varint(&field.bytes, &id);)
        if (!copy_reference(&m->tables[kind], field.number, id, out))
            return false;
    return field.bytes.length == 0;
}

/* For a table's entry, the id goes to `*id` instead of `out`. Other messages pass NULL. */
static bool copy_message(const struct merger *m, enum kind kind, struct rw_span message,
                         uint64_t *id, struct rw_buf *out)
{
    for (struct rw_proto_field field; rw_proto_take_field(&message, &field);) {
        if (id && field.number == ID)
            *id = field.integer;
        else if (!copy_field(m, kind, field, out))
            return false;
    }
    return message.length == 0;
}

/* Strings are numbered by their place, from 0. Other entries carry their id, from 1. */
static bool copy_table(struct merger *m, enum kind kind, struct rw_span profile)
{
    struct table *table = &m->tables[kind];
    tdestroy(RW_TAKE(table->by_old_id), free);
    uint64_t place = 0;
    for (struct rw_proto_field field; rw_proto_take_field(&profile, &field);) {
        if (field.number != table_fields[kind])
            continue;
        RW_AUTO_BUF struct rw_buf content = {0};
        uint64_t old_id = place++;
        if (!field.has_bytes)
            return false;
        if (kind == STRING)
            rw_buf_add(&content, field.bytes.data, field.bytes.length);
        else if (!copy_message(m, kind, field.bytes, &old_id, &content))
            return false;
        uint64_t next_id = table->count + (kind != STRING);
        uint64_t id = enter(&table->by_content, rw_span_of_buf(&content), next_id);
        enter(&table->by_old_id, key_of(&old_id), id);
        if (id != next_id)
            continue;
        table->count++;
        if (kind != STRING)
            rw_proto_add_integer(&content, ID, id);
        rw_proto_add_bytes(&m->profile, field.number, rw_span_of_buf(&content));
    }
    return profile.length == 0;
}

static bool is_table(uint64_t number)
{
    for (enum kind kind = STRING; kind <= LOCATION; kind++)
        if (number == table_fields[kind])
            return true;
    return false;
}

/* The start time, the period and the like are those of the first profile. */
static int add_profile(struct merger *m, struct rw_span profile, struct rw_error *err)
{
    bool is_first = m->sample_types.length == 0;
    bool whole = true;
    for (enum kind kind = STRING; whole && kind <= LOCATION; kind++)
        whole = copy_table(m, kind, profile);
    RW_AUTO_BUF struct rw_buf types = {0};
    for (struct rw_proto_field field; whole && rw_proto_take_field(&profile, &field);) {
        if (field.number == DURATION)
            m->duration_ns += field.integer;
        else if (field.number == SAMPLE_TYPES)
            whole = copy_field(m, PROFILE, field, &types);
        else if (field.number == SAMPLES || (is_first && !is_table(field.number)))
            whole = copy_field(m, PROFILE, field, &m->profile);
    }
    if (!whole || types.length == 0)
        return rw_fail(err, EINVAL, "it is damaged, or no pprof profile");
    if (is_first)
        rw_buf_add(&m->sample_types, types.data, types.length);
    if (by_key(&(struct numbered){.key = rw_span_of_buf(&types)},
               &(struct numbered){.key = rw_span_of_buf(&m->sample_types)}) != 0)
        return rw_fail(err, EINVAL, "its samples are of another type");
    return 0;
}

/* ---- the files ---- */

static void free_archive(struct archive **archive)
{
    archive_free(*archive);
}
#define AUTO_ARCHIVE __attribute__((cleanup(free_archive)))

static int archive_failure(struct archive *archive, struct rw_error *err)
{
    const char *message = archive_error_string(archive);
    return rw_fail(err, EIO, "%s", message ? message : "gzip failed");
}

int rw_pprof_read(const char *path, struct rw_buf *profile, struct rw_error *err)
{
    AUTO_ARCHIVE struct archive *archive = archive_read_new();
    struct archive_entry *entry = NULL;
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_raw(archive);
    if (archive_read_open_filename(archive, path, BLOCK_BYTES) != ARCHIVE_OK ||
        archive_read_next_header(archive, &entry) != ARCHIVE_OK)
        return archive_failure(archive, err);
    char block[BLOCK_BYTES];
    for (la_ssize_t got; (got = archive_read_data(archive, block, sizeof block)) != 0;) {
        if (got < 0)
            return archive_failure(archive, err);
        if (profile->length >= MAX_PROFILE_BYTES)
            return rw_fail(err, EFBIG, "it holds over %d MiB", MAX_PROFILE_BYTES >> 20);
        rw_buf_add(profile, block, (size_t)got);
    }
    return 0;
}

static int add_file(struct merger *m, const char *path, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf profile = {0};
    return rw_pprof_read(path, &profile, err) < 0 ? -1
                                                  : add_profile(m, rw_span_of_buf(&profile), err);
}

static int write_gzipped(const char *path, struct rw_span content, struct rw_error *err)
{
    RW_AUTO_NEW_FILE struct rw_new_file file = {0};
    if (rw_new_file_open(&file, path, err) < 0)
        return -1;
    AUTO_ARCHIVE struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_filetype(entry, AE_IFREG);
    bool written = archive_write_add_filter_gzip(archive) == ARCHIVE_OK &&
                   archive_write_set_format_raw(archive) == ARCHIVE_OK &&
                   archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
                   archive_write_open_fd(archive, file.fd) == ARCHIVE_OK &&
                   archive_write_header(archive, entry) == ARCHIVE_OK &&
                   archive_write_data(archive, content.data, content.length) >= 0 &&
                   archive_write_close(archive) == ARCHIVE_OK;
    archive_entry_free(entry);
    return written ? rw_new_file_commit(&file, err) : archive_failure(archive, err);
}

int rw_pprof_merge(const char *path, const char *more_path, struct rw_error *err)
{
    __attribute__((cleanup(free_merger))) struct merger m = {0};
    if (add_file(&m, path, err) < 0)
        return rw_wrap(err, "reading %s", path);
    if (add_file(&m, more_path, err) < 0)
        return rw_wrap(err, "reading the profile to add");
    rw_buf_add(&m.profile, m.sample_types.data, m.sample_types.length);
    rw_proto_add_integer(&m.profile, DURATION, m.duration_ns);
    return write_gzipped(path, rw_span_of_buf(&m.profile), err) < 0
               ? rw_wrap(err, "writing %s", path)
               : 0;
}
