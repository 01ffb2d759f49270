#include "core/host/process_tree.h"

#include "core/base/cancel.h"
#include "core/base/file.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

struct process {
    long pid;
    long parent;
    long group;
    long session;
    bool is_gone; /* a zombie with no thread left */
    bool is_busy;
    uint64_t page_faults;
    uint64_t resident_pages;
};

/* Fields of /proc/PID/stat, counted from the one after the program's name. */
enum { STATE, PARENT, GROUP, SESSION, MINOR = 7, MAJOR = 9, THREADS = 17, RESIDENT = 21 };

static bool read_process(const char *pid, struct process *process)
{
    RW_AUTO_FREE char *path = rw_format("/proc/%s/stat", pid);
    RW_AUTO_BUF struct rw_buf text = {0};
    RW_AUTO_STRV struct rw_strv fields = {0};
    if (*pid < '1' || *pid > '9' || rw_file_read(path, &text, NULL) < 0)
        return false;
    const char *name_end = strrchr(rw_buf_text(&text), ')');
    rw_strv_split(&fields, name_end ? name_end + 1 : "", ' ');
    if (fields.count <= RESIDENT)
        return false;
    *process = (struct process){
        .pid = strtol(pid, NULL, 10),
        .parent = strtol(fields.items[PARENT], NULL, 10),
        .group = strtol(fields.items[GROUP], NULL, 10),
        .session = strtol(fields.items[SESSION], NULL, 10),
        .is_gone = rw_streq(fields.items[STATE], "Z") && rw_streq(fields.items[THREADS], "1"),
        .is_busy = rw_list_has(RW_ARGV("R", "D"), fields.items[STATE]),
        .page_faults =
            strtoull(fields.items[MINOR], NULL, 10) + strtoull(fields.items[MAJOR], NULL, 10),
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

int *rw_process_tree(int pid, size_t *count)
{
    RW_AUTO_FREE struct process *tree = list_tree(pid, count);
    int *pids = rw_alloc(*count + 1, sizeof *pids);
    for (size_t i = 0; i < *count; i++)
        pids[i] = (int)tree[i].pid;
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

uint64_t rw_process_page_faults(int pid)
{
    RW_AUTO_FREE char *name = rw_format("%d", pid);
    struct process process;
    return read_process(name, &process) ? process.page_faults : 0;
}

static bool has_busy_thread(int pid)
{
    RW_AUTO_FREE char *dir = rw_format("/proc/%d/task", pid);
    RW_AUTO_STRV struct rw_strv threads = {0};
    (void)rw_list_dir(dir, &threads, NULL);
    for (size_t i = 0; i < threads.count; i++) {
        RW_AUTO_FREE char *name = rw_format("%d/task/%s", pid, threads.items[i]);
        struct process thread;
        if (read_process(name, &thread) && thread.is_busy)
            return true;
    }
    return false;
}

int rw_process_await_idle(int pid, int64_t timeout_ns, struct rw_error *err)
{
    enum { IDLE_LOOKS = 5 };
    int64_t deadline_ns = rw_deadline(timeout_ns);
    for (int idle = 0; idle < IDLE_LOOKS && rw_now_ns() < deadline_ns;) {
        if (rw_sleep(2 * RW_MS, err) < 0)
            return -1;
        idle = has_busy_thread(pid) ? 0 : idle + 1;
    }
    return 0;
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
    static const char key[] = "\noom_kill ";
    RW_AUTO_BUF struct rw_buf text = {0};
    (void)rw_file_read("/proc/vmstat", &text, NULL);
    const char *line = strstr(rw_buf_text(&text), key);
    return line ? strtoull(line + strlen(key), NULL, 10) : 0;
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
