/* The parts of a large state. tests/e2e/generate_state.bats compares the whole with `geth init`. */
#include "core/base/file.h"
#include "suites/generate/state/hash_order.h"
#include "suites/generate/state/keys.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

static struct rw_error err;

Test(state_keys, are_spread_evenly_and_count_their_steps)
{
    struct rw_word origin = rw_state_origin(1);
    unsigned slots[16] = {0}, addresses[16] = {0};
    for (uint64_t i = 0; i < 1600; i++) {
        struct rw_word key = rw_state_key(origin, i);
        cr_assert_eq(rw_word_low(key) - rw_word_low(origin), i);
        slots[key.bytes[0] >> 4]++;
        addresses[key.bytes[12] >> 4]++;
    }
    for (size_t i = 0; i < 16; i++)
        cr_assert(slots[i] > 90 && addresses[i] > 90, "%u and %u", slots[i], addresses[i]);
}

struct seen {
    struct rw_word last;
    uint64_t count, wrong;
};

static struct rw_word scatter(void *context, uint64_t index)
{
    (void)context;
    return rw_state_key((struct rw_word){0}, index + 1);
}

static void note(void *context, uint64_t index, struct rw_word hash)
{
    struct seen *seen = context;
    seen->wrong += memcmp(&seen->last, &hash, sizeof hash) >= 0 || rw_word_low(hash) != index + 1;
    seen->last = hash;
    seen->count++;
}

Test(hash_order, visits_each_item_once_when_they_outgrow_memory)
{
    struct seen seen = {0};
    struct rw_hash_order order = {"items", 140000, scatter, note, &seen};
    assert_ok(rw_visit_in_hash_order(&order, scratch_dir(), &err));
    cr_assert_eq(seen.count, order.count);
    cr_assert_eq(seen.wrong, 0);
    cr_assert_not(rw_exists(scratch_path("bucket-0")));
    assert_fails_with(rw_visit_in_hash_order(&order, scratch_path("missing"), &err), "missing");
}
