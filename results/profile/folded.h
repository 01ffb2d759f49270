/* Folded stacks, the text that flame graph tools exchange. Each line has the frames of one stack
 * from the root on, separated by semicolons, and then a space and the number of its samples. */
#pragma once

#include "core/base/text.h"

/* Zeroed is empty. */
struct rw_folded {
    struct rw_stack {
        /* A semicolon ends each frame, the last too, so that sorting keeps a subtree together. */
        char *frames;
        double samples;
    } * stacks;
    size_t count;
    double samples; /* This is the sum over all stacks. */
};
void rw_folded_free(struct rw_folded *folded);
#define RW_AUTO_FOLDED __attribute__((cleanup(rw_folded_free)))

/* Appends a frame to the text of a stack. Characters that the format has no room for are replaced.
 */
void rw_stack_push(struct rw_buf *frames, struct rw_span name);
void rw_folded_add(struct rw_folded *folded, const char *frames, double samples);
/* Sorts the stacks, and joins those that are equal. */
void rw_folded_join(struct rw_folded *folded);

int rw_folded_load(struct rw_folded *folded, const char *path, struct rw_error *err);
int rw_folded_save(struct rw_folded *folded, const char *path, struct rw_error *err);

#define RW_FOLDED_SUFFIX ".folded"
/* The file that holds a test's profile in a run directory. `number` counts the profiles from 1. */
char *rw_profile_path(const char *run_dir, const char *test, const char *suffix,
                      size_t number) RW_RETURNS_NEW;
