/* One geth and one thread for each core; the first worker runs on the caller's thread. */
#include "suites/generate/workers.h"

#include "core/base/log.h"

#include <sched.h>
#include <stdatomic.h>

enum { MAX_WORKERS = 4, TESTS_WORTH_A_WORKER = 50 };

struct worker {
    const struct rw_work *work;
    atomic_size_t *next_test;
    bool is_first;
    struct rw_builder *builder;
    struct rw_builder own_builder; /* The first worker uses the caller's instead. */
    struct rw_generated_base baseline;
    pthread_t thread;
    bool has_thread;
    bool failed;
    struct rw_error err;
};

static size_t count_workers(size_t tests)
{
    cpu_set_t cpus;
    size_t cores = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    size_t wanted = RW_MIN(tests / TESTS_WORTH_A_WORKER + 1, (size_t)MAX_WORKERS);
    return RW_MIN(cores, wanted);
}

/* On the caller's thread, since a child process dies with the thread that started it. */
static int start(struct worker *worker, size_t index)
{
    const struct rw_work *work = worker->work;
    struct rw_error *err = &worker->err;
    RW_AUTO_FREE char *dir = rw_format("%s/geth-%zu", work->scratch_dir, index);
    worker->own_builder =
        (struct rw_builder){.fork = work->builder->fork, .seed = work->builder->seed};
    worker->builder = worker->is_first ? work->builder : &worker->own_builder;
    worker->baseline.recipe = work->recipe;
    if (!worker->is_first &&
        rw_builder_start(worker->builder, work->geth, work->genesis_path, dir, err) < 0)
        return -1;
    return rw_write_pre_run(worker->builder, worker->is_first ? work->output : NULL,
                            &worker->baseline, err);
}

static void *build_tests(void *context)
{
    struct worker *worker = context;
    const struct rw_work *work = worker->work;
    for (;;) {
        size_t i = atomic_fetch_add(worker->next_test, 1);
        if (i >= work->count)
            return NULL;
        if (worker->is_first)
            rw_progress("generating %zu of %zu: %s", i + 1, work->count, work->tests[i].name);
        if (rw_write_test(worker->builder, work->output, &worker->baseline, &work->tests[i],
                          &worker->err) < 0) {
            worker->failed = true;
            atomic_store(worker->next_test, work->count);
        }
    }
}

static void run_all(struct worker workers[], size_t count)
{
    /* A worker that gets no thread leaves its share to the others. */
    for (size_t i = 1; i < count; i++)
        workers[i].has_thread =
            pthread_create(&workers[i].thread, NULL, build_tests, &workers[i]) == 0;
    build_tests(&workers[0]);
    for (size_t i = 1; i < count; i++)
        if (workers[i].has_thread)
            pthread_join(workers[i].thread, NULL);
    rw_progress_end();
}

int rw_work_run(const struct rw_work *work, struct rw_error *err)
{
    size_t count = work->genesis_path ? count_workers(work->count) : 1;
    RW_AUTO_FREE struct worker *workers = rw_alloc(count, sizeof *workers);
    atomic_size_t next_test = 0;
    bool started = true;
    for (size_t i = 0; started && i < count; i++) {
        workers[i] = (struct worker){.work = work, .next_test = &next_test, .is_first = i == 0};
        started = start(&workers[i], i) == 0;
        workers[i].failed = !started;
    }
    if (started)
        run_all(workers, count);

    int result = 0;
    for (size_t i = 0; i < count; i++) {
        struct worker *worker = &workers[i];
        if (worker->failed && result == 0) {
            rw_geth_explain(&worker->own_builder.geth, &worker->err);
            result = rw_fail(err, worker->err.code, "%s", worker->err.message);
        }
        rw_geth_stop(&worker->own_builder.geth);
        free(worker->baseline.addresses);
    }
    return result;
}
