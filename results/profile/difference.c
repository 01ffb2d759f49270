#include "results/profile/difference.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "results/model/layout.h"

#include <math.h>
#include <string.h>

/* A share must move by so many standard deviations, since hundreds of functions are looked at. */
#define SHIFT_DEVIATIONS 4.0
#define TIME_DEVIATIONS 2.0
/* A change below this share of A's time is not listed. */
#define LEAST_CHANGE 0.002
/* Too few profiles cannot show how a share varies, so it is taken to vary by this part of itself.
 */
#define ASSUMED_SHARE_NOISE 0.1
#define ASSUMED_RATIO_NOISE 0.1
enum { FEWEST_PROFILES = 3 };

/* One test in one run. */
struct side {
    struct rw_folded stacks;
    /* Each function's own share, and the square of that, summed over the profiles. */
    struct rw_folded shares, squares;
    double profiles, samples;
};

static void side_free(struct side *side)
{
    rw_folded_free(&side->stacks);
    rw_folded_free(&side->shares);
    rw_folded_free(&side->squares);
}

static const char *leaf_of(const char *frames)
{
    const char *before = memrchr(frames, ';', strlen(frames) - 1);
    return before ? before + 1 : frames;
}

static void add_profile(struct side *side, const struct rw_folded *profile)
{
    RW_AUTO_FOLDED struct rw_folded leaves = {0};
    for (size_t i = 0; i < profile->count; i++) {
        double share = profile->stacks[i].samples / profile->samples;
        rw_folded_add(&side->stacks, profile->stacks[i].frames, share);
        rw_folded_add(&leaves, leaf_of(profile->stacks[i].frames), share);
    }
    rw_folded_join(&leaves);
    for (size_t i = 0; i < leaves.count; i++) {
        rw_folded_add(&side->shares, leaves.stacks[i].frames, leaves.stacks[i].samples);
        rw_folded_add(&side->squares, leaves.stacks[i].frames, pow(leaves.stacks[i].samples, 2));
    }
    side->profiles += profile->count > 0;
    side->samples += profile->samples;
}

static bool load_side(struct side *side, const char *run_dir, const char *test)
{
    for (size_t number = 1;; number++) {
        RW_AUTO_FREE char *path = rw_profile_path(run_dir, test, RW_FOLDED_SUFFIX, number);
        RW_AUTO_FOLDED struct rw_folded profile = {0};
        struct rw_error why;
        if (!rw_exists(path))
            break;
        if (rw_folded_load(&profile, path, &why) < 0)
            rw_warn("a profile is left out: %s", why.message);
        else
            add_profile(side, &profile);
    }
    rw_folded_join(&side->shares);
    rw_folded_join(&side->squares);
    return side->profiles > 0;
}

struct share {
    double mean, variance;
};

/* The share of the function at `*index`, which moves on, if it has that name. Otherwise none. */
static struct share take_share(const struct side *side, size_t *index, const char *name)
{
    if (*index == side->shares.count || !rw_streq(side->shares.stacks[*index].frames, name))
        return (struct share){0};
    double n = side->profiles;
    double mean = side->shares.stacks[*index].samples / n;
    double squares = side->squares.stacks[(*index)++].samples;
    double counting = mean * (1 - mean) / side->samples;
    if (n < FEWEST_PROFILES)
        return (struct share){mean, counting + pow(ASSUMED_SHARE_NOISE * mean * (1 - mean), 2)};
    return (struct share){mean, fmax(counting, (squares / n - mean * mean) / (n - 1))};
}

static void add_functions(struct rw_profile_difference *d, const struct side *a,
                          const struct side *b, const struct rw_compared *test)
{
    const struct rw_ratio *ratio = &test->ratio;
    double a_ns = (double)test->a->time_ns, b_ns = a_ns * ratio->value;
    /* What matters is how much closer to 1 the ratio could be. */
    double nearer_end = ratio->value > 1 ? ratio->interval.low : ratio->interval.high;
    double ratio_noise = ratio->has_interval ? fabs(nearer_end / ratio->value - 1) / TIME_DEVIATIONS
                                             : ASSUMED_RATIO_NOISE;
    for (size_t i = 0, k = 0; i < a->shares.count || k < b->shares.count;) {
        const char *name = i < a->shares.count ? a->shares.stacks[i].frames : NULL;
        if (!name || (k < b->shares.count && strcmp(b->shares.stacks[k].frames, name) < 0))
            name = b->shares.stacks[k].frames;
        struct share in_a = take_share(a, &i, name), in_b = take_share(b, &k, name);
        *RW_APPEND(d->functions, d->count) = (struct rw_function_change){
            .name = rw_strndup(name, strlen(name) - 1),
            .a_ns = in_a.mean * a_ns,
            .b_ns = in_b.mean * b_ns,
            .variance = in_a.variance * a_ns * a_ns + in_b.variance * b_ns * b_ns +
                        pow(in_b.mean * b_ns * ratio_noise, 2),
            .shift_ns = (in_b.mean - in_a.mean) * a_ns,
            .shift_variance = (in_a.variance + in_b.variance) * a_ns * a_ns};
    }
}

static void add_stacks(struct rw_folded *all, const struct side *side, const char *test,
                       double time_ns)
{
    for (size_t i = 0; i < side->stacks.count; i++) {
        RW_AUTO_BUF struct rw_buf frames = {0};
        rw_stack_push(&frames, rw_span_of(test));
        rw_buf_add_text(&frames, side->stacks.stacks[i].frames);
        rw_folded_add(all, frames.data, side->stacks.stacks[i].samples / side->profiles * time_ns);
    }
}

static void add_test(struct rw_profile_difference *d, const struct rw_run_comparison *c,
                     const struct rw_compared *test)
{
    __attribute__((cleanup(side_free))) struct side a = {0};
    __attribute__((cleanup(side_free))) struct side b = {0};
    if (!load_side(&a, c->a.dir, test->name) || !load_side(&b, c->b.dir, test->name))
        return;
    rw_strv_add(&d->tests, test->name);
    add_stacks(&d->a, &a, test->name, (double)test->a->time_ns);
    add_stacks(&d->b, &b, test->name, (double)test->a->time_ns * test->ratio.value);
    add_functions(d, &a, &b, test);
}

static double sure_change(const struct rw_function_change *function)
{
    return fabs(function->b_ns - function->a_ns) - TIME_DEVIATIONS * sqrt(function->variance);
}

/* A build that only waits longer has the same shares, and no function is to blame for that. */
static bool has_changed(const struct rw_function_change *function, double total_ns)
{
    double change_ns = function->b_ns - function->a_ns;
    return sure_change(function) > 0 && fabs(change_ns) > LEAST_CHANGE * total_ns &&
           copysign(1, change_ns) * function->shift_ns >
               SHIFT_DEVIATIONS * sqrt(function->shift_variance);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct rw_function_change *)a)->name,
                  ((const struct rw_function_change *)b)->name);
}

static int surest_first(const void *a, const void *b)
{
    double left = sure_change(a), right = sure_change(b);
    return left == right ? by_name(a, b) : (left < right) - (left > right);
}

static void keep_changed(struct rw_profile_difference *d)
{
    rw_sort(d->functions, d->count, sizeof *d->functions, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < d->count;) {
        struct rw_function_change sum = d->functions[i++];
        for (; i < d->count && rw_streq(d->functions[i].name, sum.name); i++) {
            const struct rw_function_change *more = &d->functions[i];
            sum.a_ns += more->a_ns;
            sum.b_ns += more->b_ns;
            sum.variance += more->variance;
            sum.shift_ns += more->shift_ns;
            sum.shift_variance += more->shift_variance;
            free(more->name);
        }
        if (has_changed(&sum, d->a.samples))
            d->functions[kept++] = sum;
        else
            free(sum.name);
    }
    d->count = kept;
    rw_sort(d->functions, d->count, sizeof *d->functions, surest_first);
}

void rw_profile_difference_load(struct rw_profile_difference *difference,
                                const struct rw_run_comparison *comparison)
{
    if (!rw_exists_in(comparison->a.dir, RW_PROFILES_DIR))
        return;
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->tests[i].standing == RW_COMPARED)
            add_test(difference, comparison, &comparison->tests[i]);
    rw_folded_join(&difference->a);
    rw_folded_join(&difference->b);
    keep_changed(difference);
}

void rw_profile_difference_free(struct rw_profile_difference *difference)
{
    rw_strv_free(&difference->tests);
    rw_folded_free(&difference->a);
    rw_folded_free(&difference->b);
    for (size_t i = 0; i < difference->count; i++)
        free(difference->functions[i].name);
    free(difference->functions);
    *difference = (struct rw_profile_difference){0};
}
