/* Student's t distribution, and variances that are themselves estimates. */
#include "results/stats/student.h"

#include "core/base/mem.h"

#include <math.h>

enum { BISECTIONS = 50, ASYMPTOTIC_FROM = 6 };
/* However alike the tests are, the others count for no more than this. */
#define MAX_PRIOR_DF 20.0
#define OUTLYING_VARIANCE 3.0
#define SMALLEST_VARIANCE 1e-12

/* P(|T| < t) for t = sqrt(df) tan(angle). A whole df makes it a finite series. */
static double central_probability(unsigned df, double angle)
{
    bool odd = df % 2;
    double cosine = cos(angle);
    double term = odd ? cosine : 1;
    double sum = 0;
    for (unsigned k = odd ? 3 : 2; k <= df; k += 2) {
        sum += term;
        term *= cosine * cosine * (k - 1) / k;
    }
    return odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double rw_student_t(unsigned df, double alpha)
{
    double low = 0;
    double high = M_PI_2;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(central_probability(df, middle) < 1 - alpha ? &low : &high) = middle;
    }
    return sqrt(df) * tan(high);
}

double rw_margin(struct rw_margins *margins, struct rw_variance variance)
{
    unsigned df = (unsigned)fmin(fmax(variance.df + 0.01, 1), RW_STUDENT_MAX_DF);
    if (margins->t[df] == 0)
        margins->t[df] = rw_student_t(df, margins->alpha);
    return margins->t[df] * sqrt(variance.value);
}

struct rw_variance rw_variance_sum(struct rw_variance a, struct rw_variance b)
{
    if (a.value <= 0 || b.value <= 0)
        return a.value > 0 ? a : b;
    double sum = a.value + b.value;
    return (struct rw_variance){sum,
                                sum * sum / (a.value * a.value / a.df + b.value * b.value / b.df)};
}

struct rw_variance rw_variance_pool(struct rw_variance a, struct rw_variance b)
{
    double df = a.df + b.df;
    return (struct rw_variance){(a.df * a.value + b.df * b.value) / df, df};
}

/* The mean and variance of log(chi-squared / df), from the digamma and trigamma functions. */
struct log_moments {
    double mean;
    double variance;
};

static struct log_moments log_moments(double df)
{
    struct log_moments moments = {.mean = -log(df / 2)};
    double x = df / 2;
    while (x < ASYMPTOTIC_FROM) {
        moments.mean -= 1 / x;
        moments.variance += 1 / (x * x);
        x += 1;
    }
    moments.mean += log(x) - 1 / (2 * x) - 1 / (12 * x * x);
    moments.variance += 1 / x + 1 / (2 * x * x) + 1 / (6 * x * x * x);
    return moments;
}

/* The df whose logs would scatter by `variance`. */
static double df_of_scatter(double variance)
{
    double low = 0;
    double high = MAX_PRIOR_DF;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(log_moments(middle).variance > variance ? &low : &high) = middle;
    }
    return high;
}

/* What the logs scatter by, beyond what sampling explains, is how unlike the true variances are. */
static struct rw_variance fit_prior(const struct rw_variance variances[], size_t count)
{
    double n = (double)count;
    double sum = 0;
    double squares = 0;
    double explained = 0;
    for (size_t i = 0; i < count; i++) {
        struct log_moments sampling = log_moments(variances[i].df);
        double unbiased = log(fmax(variances[i].value, SMALLEST_VARIANCE)) - sampling.mean;
        sum += unbiased;
        squares += unbiased * unbiased;
        explained += sampling.variance;
    }
    double df = df_of_scatter((squares - sum * sum / n) / (n - 1) - explained / n);
    return (struct rw_variance){exp(sum / n + log_moments(df).mean), df};
}

void rw_variances_moderate(struct rw_variance variances[], size_t count)
{
    if (count < 2)
        return;
    struct rw_variance prior = fit_prior(variances, count);
    for (struct rw_variance *own = variances; own < variances + count; own++)
        if (own->value <= OUTLYING_VARIANCE * prior.value)
            *own = rw_variance_pool(*own, prior);
}
