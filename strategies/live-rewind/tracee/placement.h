/* Which CPU the client's threads run on during a rewind.
 *
 * Waking a sleeping CPU takes far longer than most calls that we make in the client, so these run
 * on our own CPU. But Linux tends to wake a thread where it last ran, so at the end each one goes
 * back to where the test left it. Otherwise the next test would find them all on one CPU. */
#pragma once

#include "live-rewind/live.h"

/* Comes before the freeze. Until placement_end, the calls below overwrite a thread's CPU set. */
int placement_begin(struct live *lr);
/* These do nothing outside a rewind, or if the thread may not run there. */
void placement_beside_us(struct live *lr, pid_t tid);
void placement_away_from_us(struct live *lr, pid_t tid);
void placement_home(struct live *lr, pid_t tid);
void placement_end(struct live *lr);
void placement_free(struct live *lr);
