/* The order of all tests:
 *
 *   for each genesis group, for each capture:  start every instance
 *       for each round (warm-up, repeats, extra), for each test, for each instance:  one turn
 *
 * Rounds go through the whole suite, so that drift spreads evenly over the tests. The instances'
 * order flips from turn to turn (ABBA), so that it falls evenly on the instances too. What is due
 * follows from the samples on record alone, which is all that resuming takes.
 *
 * Under `compare_until` each capture goes through all groups, and pace.h says what is due. */
#pragma once

#include "core/run/instance/instance_run.h"

/* Runs one instance, or several in turn, from open to finish. Returns the worst outcome. */
enum rw_outcome rw_schedule_run(struct rw_instance_run *const runs[], size_t count);
