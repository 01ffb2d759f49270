/* The fuzz targets. Each gives one input to a parser, and aborts if a property does not hold. They
 * run under libFuzzer (engine/) and, on seeded mutations, as unit tests (test_properties.c). */
#pragma once

#include "core/base/file.h"
#include "core/json/scan.h"
#include "core/json/write.h"

#include <string.h>

void fuzz_config(struct rw_span input);
void fuzz_steps(struct rw_span input);
void fuzz_chain(struct rw_span input);
void fuzz_workloads(struct rw_span input);
void fuzz_fixtures(struct rw_span input);
void fuzz_replies(struct rw_span input);
void fuzz_logs(struct rw_span input);
void fuzz_results(struct rw_span input);

/* Once, before any target. `dir` is an empty directory, which becomes the working directory:
 * targets name all their files relative to it. The environment is replaced by a fixed one. */
void fuzz_begin(const char *dir);
/* The GitHub token in that environment. */
#define FUZZ_SECRET "hush-4f1c9a7e"

#define expect(condition) ((condition) ? (void)0 : fuzz_broken(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_broken(const char *file, int line, const char *condition);
/* Whether a call succeeded. One that did not must have said why; the message is then cleared. */
bool succeeded(int result, struct rw_error *err);

/* An input that stands for several files has a line "%%" between them. Missing after the last. */
struct rw_span next_part(struct rw_span *rest);
/* The same for lines, without their newline. */
struct rw_span next_line(struct rw_span *rest);
/* Writes a file and its parents. Missing content removes the file instead. */
void put_file(const char *path, struct rw_span content);
void empty_dir(const char *path);

struct rw_span span_of_buf(const struct rw_buf *buf);
bool same_bytes(struct rw_span a, struct rw_span b);
bool contains(struct rw_span text, const char *part);
/* Valid, but for the limit on nesting, which wrapping an input in an output may pass. */
bool is_json(struct rw_span text);
bool is_json_file(const char *path);
/* Whether two valid texts differ only in white space and in the spelling of keys. */
bool same_json(struct rw_span a, struct rw_span b);
/* cJSON's tree of a valid text. NULL for what it is known to misread: an escaped NUL or surrogate,
 * and a number of more than 63 characters. */
cJSON *second_opinion(struct rw_span json);
