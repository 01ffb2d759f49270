/* A small host that drives live-rewind.so against a victim: a forked process that runs functions of
 * the test on request. Its working directory is its data directory. */
#pragma once

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/error.h"
#include "tests/unit/support/scratch.h"

#define PAGE ((size_t)4096)

/* Runs in the victim. */
typedef bool victim_step(void);

/* The three shapes of a test. Each starts a victim and has it `prepare`. */

/* `check` holds after each of several rewinds, and never after `change`. This is tried with and
 * without write tracking, and in both modes of capture. */
void expect_rewound(victim_step *prepare, victim_step *change, victim_step *check);
/* After `change` the plugin asks for a full reset, with `reason`, and the victim is dead. */
void expect_full_reset(victim_step *prepare, victim_step *change, const char *reason);
/* The capture fails with `reason`, and the victim runs on. */
void expect_refused(victim_step *prepare, const char *reason);

/* The parts of those. The words are options, as "key=value"; `verify=full` is the default. The test
 * skips on a machine that preflight refuses. */
void victim_start(const char *words, victim_step *prepare);
bool victim_does(victim_step *step);
pid_t victim_pid(void);
/* Waits for the victim's end, and returns the signal that ended it. */
int victim_end_signal(void);
void victim_stop(void);
void host_capture(void);
int host_try_capture(struct rw_error *err);
void host_rewind(void);
int host_try_rewind(struct rw_error *err);
int host_try_checked_rewind(struct rw_error *err);
/* Returns whether the plugin asks for the step to be taken again. */
bool host_time(victim_step *step);
void host_drop_caches(void);
/* What the last of those calls counted. */
int64_t host_counter(const char *name);
/* Called whenever the plugin enters a phase, if set. */
extern void (*host_on_phase)(const char *name);
void need_root(void);

/* For the victim. */
bool nothing(void);
char *map_filled(size_t pages, char byte);
bool is_filled(const char *bytes, size_t size, char byte);
bool put_file(const char *path, const char *text);
bool file_is(const char *path, const char *text);
