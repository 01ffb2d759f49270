/* `clients check`: the soundness of every strategy for one client. */
#pragma once

#include "core/trial/soundness.h"

#include <stdio.h>

/* Start it zeroed. */
struct rw_client_check {
    char *client, *runtime;
    struct rw_soundness *strategies; /* They stand in the order in which `auto` tries them. */
    size_t count;
};
void rw_client_check_free(struct rw_client_check *check);
#define RW_AUTO_CLIENT_CHECK __attribute__((cleanup(rw_client_check_free)))

/* Tries the strategies in `names`, which ends in NULL, or all if it is empty. Fails if none of them
 * could be tried. */
enum rw_status rw_client_check_run(const struct rw_subject_spec *spec, const char *const names[],
                                   struct rw_client_check *check, struct rw_error *err);
bool rw_client_check_has(const struct rw_client_check *check, enum rw_soundness_verdict verdict);

void rw_client_check_print(const struct rw_client_check *check, FILE *out);
void rw_client_check_print_json(const struct rw_client_check *check, FILE *out);
