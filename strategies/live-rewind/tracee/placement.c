#include "live-rewind/tracee/placement.h"

#include <sched.h>

#include "live-rewind/tracee/proc.h"

struct home {
    pid_t tid;
    int cpu;
};

struct placement {
    LR_ARRAY(struct home) homes; /* It is empty outside a rewind. */
};

static void pin(pid_t tid, int cpu)
{
    cpu_set_t one = {0};
    CPU_SET((size_t)cpu, &one);
    sched_setaffinity(tid, sizeof one, &one);
}

int placement_begin(struct live *lr)
{
    LR_AUTO lr_numbers tids = {0};
    if (!lr->placement && !(lr->placement = lr_alloc(lr, sizeof *lr->placement)))
        return -1;
    /* The freeze explains a client that has ended. */
    struct rw_error *err = lr->err;
    lr->err = NULL;
    proc_list(lr, "task", &tids);
    lr_each (tid, &tids) {
        LR_AUTO char *stat = proc_read(lr, "task/%d/stat", *tid);
        if (stat)
            lr_push(&lr->placement->homes,
                    (struct home){*tid, (int)proc_stat_field(stat, PROC_STAT_CPU)});
    }
    lr->err = err;
    return 0;
}

static bool is_active(struct live *lr)
{
    return lr->placement && lr->placement->homes.count;
}

void placement_beside_us(struct live *lr, pid_t tid)
{
    if (is_active(lr))
        pin(tid, sched_getcpu());
}

void placement_away_from_us(struct live *lr, pid_t tid)
{
    cpu_set_t others;
    memset(&others, 0xff, sizeof others);
    CPU_CLR((size_t)sched_getcpu(), &others);
    if (is_active(lr))
        sched_setaffinity(tid, sizeof others, &others);
}

void placement_home(struct live *lr, pid_t tid)
{
    lr_each (home, &lr->placement->homes)
        if (home->tid == tid)
            pin(tid, home->cpu);
}

void placement_end(struct live *lr)
{
    lr->placement->homes.count = 0;
}

void placement_free(struct live *lr)
{
    if (lr->placement)
        free(lr->placement->homes.at);
    free(lr->placement);
}
