/* A straight line through points, of which a few may be far off. */
#pragma once

#include "results/stats/median.h"

/* The fewest points that give a 95% interval. */
#define RW_LINE_MIN_POINTS 5

struct rw_point {
    double x;
    double y;
};

struct rw_line {
    bool found; /* A line needs points that differ clearly in x. */
    double slope;
    double intercept;
    bool has_interval;
    struct rw_interval interval; /* This is the 95% interval of the slope. */
};

/* Theil and Sen's line, whose slope is the median of the slopes between all pairs, with Sen's
 * interval. It assumes that the points' errors are independent. Every x is above 0. It sorts the
 * points. */
struct rw_line rw_line_fit(struct rw_point points[], size_t count);
