/* Tests by units, in log time: where each test lies, and how sure that is. A unit is a round, or a
 * capture. What all tests share in a unit (drift, a process's luck) is told apart from each test's
 * own noise, since no number of tests averages it away. */
#pragma once

#include "results/stats/student.h"

#include <stdbool.h>

/* A run is cut into this many stretches, whose means show how far the machine drifts. */
#define RW_DRIFT_BATCHES 5

struct rw_sample_matrix_test {
    double *units; /* The matrix frees the units. */
    size_t count;

    double centre;
    struct rw_variance variance; /* The centre's variance excludes `shared` if `split` is set. */
};

struct rw_sample_matrix {
    struct rw_sample_matrix_test *tests; /* Each test has two units or more. */
    size_t count;
    bool of_captures;

    struct rw_variance shared; /* This is the variance of the mean of the centres. */
    bool split;                /* There are tests enough to tell `shared` from their own noise. */
    bool has_batches;          /* Every test has two units for each batch. */
    double batches[RW_DRIFT_BATCHES]; /* Each batch pulls the centres' mean by this much. */
};

/* Works out each test's centre and variance, and what the tests share. It overwrites the units. */
void rw_sample_matrix_analyse(struct rw_sample_matrix *matrix);
void rw_sample_matrix_free(struct rw_sample_matrix *matrix);

/* Huber's mean of values whose usual standard deviation is `scatter`. It is nearly as precise as
 * the plain mean, but a stall moves it little. It sorts the values. */
double rw_robust_centre(double values[], size_t count, double scatter);
