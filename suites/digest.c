/* The one pass over every step before a run: the suite hash, the limit on lines, and steps that
 * are not lines yet. */
#include "suites/sources/build.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/sha256.h"
#include "core/base/units.h"
#include "suites/chain_files.h"
#include "suites/fingerprint.h"
#include "suites/reformat.h"
#include "suites/step.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_BYTES ((size_t)256 * 1024)
#define PROGRESS_FROM_BYTES (512 * RW_MIB)

/* Where in the step's lines the pass is, and what their starts have shown. */
struct survey {
    uint64_t line; /* Lines count from 0. */
    uint64_t line_bytes;
    bool line_has_text;
    bool needs_reformat;
    char last_byte; /* The piece before ended in this byte. */
};

/* Requests share a line where files without a last newline were joined, or lines end in CR. */
static bool has_joined_requests(struct rw_span piece, char last_byte)
{
    const char *end = piece.data + piece.length;
    for (const char *at = piece.data; (at = memchr(at, '{', (size_t)(end - at))); at++) {
        const char *before = at > piece.data ? at - 1 : &last_byte;
        if (*before == '}' || *before == '\r')
            return true;
    }
    return false;
}

/* The lines of a file that is to be reformatted may have any length. */
static int survey_lines(struct survey *at, struct rw_span piece, struct rw_error *err)
{
    at->needs_reformat |= has_joined_requests(piece, at->last_byte);
    for (const char *start = piece.data, *end = start + piece.length; start < end;) {
        const char *newline = memchr(start, '\n', (size_t)(end - start));
        const char *stop = newline ? newline : end;
        /* The bytes of a byte order mark are not ASCII. */
        for (const char *c = start; c < stop && !at->line_has_text; c++) {
            at->line_has_text = isascii(*c) && !isspace((unsigned char)*c);
            at->needs_reformat |= rw_step_needs_reformat(*c);
        }
        at->line_bytes += (uint64_t)(stop - start);
        if (at->line_bytes > RW_STEP_MAX_LINE_BYTES && !at->needs_reformat)
            return rw_fail(err, EFBIG, "line %" PRIu64 " is longer than 1 GiB", at->line + 1);
        if (!newline)
            break;
        *at = (struct survey){.line = at->line + 1, .needs_reformat = at->needs_reformat};
        start = newline + 1;
    }
    at->last_byte = piece.data[piece.length - 1];
    return 0;
}

int rw_check_is_text(struct rw_span start, struct rw_error *err)
{
    struct rw_span text = rw_step_trim(start);
    char head[32] = "";
    if (text.length)
        memcpy(head, text.data, RW_MIN(text.length, sizeof head - 1));
    if (rw_starts_with(head, "\xff\xfe") || rw_starts_with(head, "\xfe\xff"))
        return rw_fail(err, EINVAL, "it is UTF-16 text; save it as UTF-8");
    if (rw_starts_with(head, "version https://git-lfs"))
        return rw_fail(err, EINVAL, "it is a Git LFS pointer; install git-lfs and fetch it again");
    return 0;
}

struct digest {
    struct rw_sha256 hash;
    uint64_t total_bytes;
    const char *scratch_dir;
    char *chunk;
};

static int read_step(struct digest *digest, struct rw_step_file *step, struct rw_error *err)
{
    RW_AUTO_CLOSE int fd = open(step->original_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0)
        return rw_fail_errno(err, "open");
    if (!S_ISREG(info.st_mode))
        return rw_fail(err, EINVAL, "it is not a regular file");
    step->fingerprint = rw_alloc(1, sizeof *step->fingerprint);
    *step->fingerprint = (struct rw_step_fingerprint){info, digest->hash, digest->hash};
    struct survey at = {0};
    for (;;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, digest->chunk, CHUNK_BYTES));
        if (count < 0)
            return rw_fail_errno(err, "read");
        if (count == 0)
            return at.needs_reformat ? rw_step_reformat(step, digest->scratch_dir, err) : 0;
        struct rw_span piece = {digest->chunk, (size_t)count};
        rw_sha256_add(&digest->hash, piece.data, piece.length);
        step->fingerprint->after = digest->hash;
        if ((!step->size_bytes && rw_check_is_text(piece, err) < 0) || rw_cancel_check(err) < 0 ||
            survey_lines(&at, piece, err) < 0)
            return -1;
        step->size_bytes += (uint64_t)count;
        digest->total_bytes += (uint64_t)count;
        if (digest->total_bytes > PROGRESS_FROM_BYTES)
            rw_progress("hashing the suite: %s", rw_show_size(digest->total_bytes).text);
    }
}

static int add_step(struct digest *digest, struct rw_step_file *step, struct rw_error *err)
{
    if (step->path && read_step(digest, step, err) < 0)
        return rw_wrap(err, "step file %s", step->shown_path);
    if (step->path && !step->size_bytes)
        rw_warn("the step file %s is empty", step->shown_path);
    return 0;
}

int rw_steps_digest(struct rw_suite *suite, struct rw_error *err)
{
    RW_AUTO_FREE char *chunk = rw_alloc(CHUNK_BYTES, 1);
    struct digest digest = {.scratch_dir = suite->scratch_dir, .chunk = chunk};
    rw_sha256_start(&digest.hash);
    if (suite->chain)
        digest.hash = suite->chain->hash;
    int result = 0;
    for (size_t i = 0; i < suite->pre_run_count && result == 0; i++)
        result = add_step(&digest, &suite->pre_run_steps[i], err);
    for (size_t i = 0; i < suite->test_count; i++)
        for (int stage = 0; stage < RW_STAGE_COUNT && result == 0; stage++)
            result = add_step(&digest, &suite->tests[i].steps[stage], err);
    rw_copy_text(suite->hash, sizeof suite->hash, rw_sha256_finish(&digest.hash).text);
    rw_sha256_start(&digest.hash);
    for (size_t i = 0; i < suite->warm_up_count && result == 0; i++)
        result = add_step(&digest, &suite->warm_up_steps[i], err);
    if (suite->warm_up_count)
        rw_copy_text(suite->warm_up_hash, sizeof suite->warm_up_hash,
                     rw_sha256_finish(&digest.hash).text);
    rw_progress_end();
    return result;
}
