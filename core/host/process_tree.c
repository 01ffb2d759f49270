#include "core/host/process_tree.h"

#include "core/base/file.h"
#include "core/host/sysfs.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

struct process {
    long pid;
    long parent;
    long group;
    long session;
    bool is_gone; /* The process is a zombie with no thread left. */
    uint64_t start_ticks;
    uint64_t resident_pages;
};

/* Fields of /proc/PID/stat, counted from the one after the program's name. */
enum { STATE, PARENT, GROUP, SESSION, THREADS = 17, START = 19, RESIDENT = 21 };

static bool read_process(const char *pid, struct process *process)
{
    if (*pid < '1' || *pid > '9')
        return false;
    RW_AUTO_FREE char *text = rw_sysfs_text("/proc/%s/stat", pid);
    const char *name_end = text ? strrchr(text, ')') : NULL;
    RW_AUTO_STRV struct rw_strv fields = {0};
    rw_strv_split(&fields, name_end ? name_end + 1 : "", ' ');
    if (fields.count <= RESIDENT)
        return false;
    *process = (struct process){
        .pid = strtol(pid, NULL, 10),
        .parent = strtol(fields.items[PARENT], NULL, 10),
        .group = strtol(fields.items[GROUP], NULL, 10),
        .session = strtol(fields.items[SESSION], NULL, 10),
        .is_gone = rw_streq(fields.items[STATE], "Z") && rw_streq(fields.items[THREADS], "1"),
        .start_ticks = strtoull(fields.items[START], NULL, 10),
        .resident_pages = strtoull(fields.items[RESIDENT], NULL, 10),
    };
    return true;
}

static struct process *list_processes(size_t *count)
{
    RW_AUTO_STRV struct rw_strv names = {0};
    (void)rw_list_dir("/proc", &names, NULL);
    struct process *all = rw_alloc(names.count + 1, sizeof *all);
    *count = 0;
    for (size_t i = 0; i < names.count; i++)
        *count += read_process(names.items[i], &all[*count]);
    return all;
}

static struct process *list_tree(int pid, size_t *member_count)
{
    size_t count = 0;
    struct process *all = list_processes(&count);
    /* Members of the tree are moved to the front, each in its turn fetching its children. */
    size_t members = 0;
    for (size_t turn = 0; turn <= members; turn++)
        for (size_t i = members; i < count; i++) {
            struct process process = all[i];
            if (turn == 0 ? process.pid != pid : process.parent != all[turn - 1].pid)
                continue;
            all[i] = all[members];
            all[members++] = process;
        }
    *member_count = members;
    return all;
}

bool rw_process_start(int pid, uint64_t *ticks)
{
    RW_AUTO_FREE char *name = rw_format("%d", pid);
    struct process process = {0};
    bool exists = read_process(name, &process);
    *ticks = process.start_ticks;
    return exists;
}

int *rw_process_tree(int pid, size_t *count)
{
    RW_AUTO_FREE struct process *tree = list_tree(pid, count);
    int *pids = rw_alloc(*count + 1, sizeof *pids);
    for (size_t i = 0; i < *count; i++)
        pids[i] = (int)tree[i].pid;
    return pids;
}

int *rw_process_group(int pid, size_t *count)
{
    size_t all_count = 0;
    RW_AUTO_FREE struct process *all = list_processes(&all_count);
    int *pids = rw_alloc(all_count + 1, sizeof *pids);
    *count = 0;
    for (size_t i = 0; i < all_count; i++)
        if (all[i].pid == pid || all[i].group == pid || !pid)
            pids[(*count)++] = (int)all[i].pid;
    return pids;
}

uint64_t rw_process_tree_memory(int pid)
{
    size_t count = 0;
    RW_AUTO_FREE struct process *tree = list_tree(pid, &count);
    uint64_t pages = 0;
    for (size_t i = 0; i < count; i++)
        pages += tree[i].resident_pages;
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

int rw_process_group_session(int group)
{
    if (kill(-group, 0) < 0)
        return -1;
    size_t count = 0;
    RW_AUTO_FREE struct process *all = list_processes(&count);
    for (size_t i = 0; i < count; i++)
        if (all[i].group == group && !all[i].is_gone)
            return (int)all[i].session;
    return -1;
}

bool rw_process_group_lives(int group)
{
    return rw_process_group_session(group) >= 0;
}

uint64_t rw_process_oom_kills(void)
{
    RW_AUTO_FREE char *text = rw_sysfs_text("/proc/vmstat");
    RW_AUTO_FREE char *kills = rw_sysfs_field(text, "oom_kill", ' ');
    return kills ? strtoull(kills, NULL, 10) : 0;
}

void rw_process_tree_signal(int pid, int signal)
{
    if (pid <= 0)
        return;
    size_t count = 0;
    RW_AUTO_FREE int *pids = rw_process_tree(pid, &count);
    for (size_t i = 0; i < count; i++)
        kill(pids[i], signal);
}
