/* A run's test-opcodes.json. It maps a test's name to a list, which has one object of opcode counts
 * for each payload of the test step. */
#pragma once

#include "core/json/tree.h"

/* Gives the file's object, or an empty one if the run has no such file. */
int rw_opcodes_file_load(const char *run_dir, cJSON **counts, struct rw_error *err);
/* Replaces the file in one step. Without any test it writes nothing. */
int rw_opcodes_file_save(const char *run_dir, const cJSON *counts, struct rw_error *err);
