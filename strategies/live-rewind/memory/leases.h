/* A page that tests keep writing is left unprotected for a while, so that it costs them no fault.
 */
#pragma once

#include <stdatomic.h>

#include "live-rewind/ranges.h"

struct leases {
    uint32_t rewind; /* The owner adds one at the start of each rewind. */
    int64_t budget_pages;
    atomic_int_fast64_t pages_left;
    bool covers_all; /* The budget has room for every page of the client. */
    bool is_retake;  /* The next test is the last one again, and writes the same pages. */
};

void leases_start(struct leases *leases, uint64_t budget_bytes, uint64_t client_bytes);
/* Gives saved pages their first lease. One `for_good` never ends. */
void leases_grant(struct live *lr, struct leases *leases, const lr_ranges *pages, bool for_good);

/* Those of the saved pages that were left unprotected. */
lr_ranges leases_held(struct live *lr, const struct leases *leases, const lr_ranges *pages);
/* Gives the longest lease to pages that a test has changed. It needs `covers_all`. */
void leases_renew(struct live *lr, const struct leases *leases, const lr_ranges *pages);
/* Protects the pages that were just restored, a part of `saved`, unless they have or now get a
 * lease. Sets only errno, and suits any thread. */
int leases_protect(struct live *lr, struct leases *leases, const lr_ranges *saved,
                   const lr_ranges *written);
