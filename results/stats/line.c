#include "results/stats/line.h"

#include "core/base/mem.h"

#include <math.h>

#define Z_95 1.96
/* Points that are closer than this share of x count as one place: their slope is all noise. */
#define DISTINCT_X 0.02
/* The pairs grow with the square of the points, so a larger set is thinned evenly. */
#define MAX_POINTS ((size_t)1000)

static int by_place(const void *a, const void *b)
{
    const struct rw_point *left = a;
    const struct rw_point *right = b;
    if (left->x != right->x)
        return left->x < right->x ? -1 : 1;
    return (left->y > right->y) - (left->y < right->y);
}

/* The ends are two of the sorted slopes, ranked by the variance of Kendall's statistic. */
static void add_interval(struct rw_line *line, const double slopes[], size_t count, size_t points)
{
    double n = (double)points;
    double rank = round(((double)count - Z_95 * sqrt(n * (n - 1) * (2 * n + 5) / 18)) / 2);
    line->has_interval = points >= RW_LINE_MIN_POINTS && rank >= 1;
    if (line->has_interval)
        line->interval =
            (struct rw_interval){slopes[(size_t)rank - 1], slopes[count - (size_t)rank]};
}

struct rw_line rw_line_fit(struct rw_point points[], size_t count)
{
    rw_sort(points, count, sizeof *points, by_place);
    size_t used = RW_MIN(count, MAX_POINTS);
    RW_AUTO_FREE double *slopes = NULL;
    size_t slope_count = 0;
    for (size_t i = 0; i < used; i++) {
        for (size_t j = i + 1; j < used; j++) {
            struct rw_point a = points[i * count / used];
            struct rw_point b = points[j * count / used];
            if (b.x - a.x > DISTINCT_X * a.x)
                *RW_APPEND(slopes, slope_count) = (b.y - a.y) / (b.x - a.x);
        }
    }
    if (!slopes)
        return (struct rw_line){0};
    struct rw_line line = {.found = true, .slope = rw_median(slopes, slope_count)};
    RW_AUTO_FREE double *intercepts = rw_alloc(count, sizeof *intercepts);
    for (size_t i = 0; i < count; i++)
        intercepts[i] = points[i].y - line.slope * points[i].x;
    line.intercept = rw_median(intercepts, count);
    add_interval(&line, slopes, slope_count, used);
    return line;
}
