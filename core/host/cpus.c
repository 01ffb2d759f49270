#include "core/host/cpus.h"

#include "core/base/text.h"
#include "core/host/sysfs.h"

#include <inttypes.h>
#include <string.h>

#define MAX_CPUS 65536

void rw_cpus_free(struct rw_cpus *cpus)
{
    free(cpus->items);
    *cpus = (struct rw_cpus){0};
}

void rw_cpuset_free(struct rw_cpuset *cpuset)
{
    free((void *)cpuset->ids.items);
    free(cpuset->text);
    *cpuset = (struct rw_cpuset){0};
}

static void add_cpu(struct rw_cpuset *cpuset, uint64_t id)
{
    uint64_t *items = (uint64_t *)cpuset->ids.items;
    *RW_APPEND(items, cpuset->ids.count) = id;
    cpuset->ids.items = items;
    RW_AUTO_FREE char *before = cpuset->text;
    cpuset->text = rw_format("%s%s%" PRIu64, before ? before : "", before ? "," : "", id);
}

static bool has_cpu(struct rw_numbers ids, uint64_t id)
{
    for (size_t i = 0; i < ids.count; i++)
        if (ids.items[i] == id)
            return true;
    return false;
}

/* Reads the kernel's form, "0-3,8". */
static int parse_cpuset(const char *text, struct rw_cpuset *cpuset, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv ranges = {0};
    rw_strv_split(&ranges, text, ',');
    for (size_t i = 0; i < ranges.count; i++) {
        const char *range = ranges.items[i];
        size_t length = strcspn(range, "-");
        uint64_t first, last;
        if (!rw_parse_u64((struct rw_span){range, length}, 10, &first) ||
            !rw_parse_u64(rw_span_of(range[length] ? range + length + 1 : range), 10, &last) ||
            last < first || last >= MAX_CPUS)
            return rw_fail(err, EINVAL, "'%s' is not a list of CPUs", text);
        for (uint64_t id = first; id <= last; id++)
            add_cpu(cpuset, id);
    }
    return 0;
}

int rw_cpus_read(const char *sysfs, struct rw_cpus *cpus, struct rw_error *err)
{
    RW_AUTO_FREE char *text = rw_sysfs_text("%s/online", sysfs);
    if (!text)
        text = rw_sysfs_text("%s/present", sysfs);
    if (!rw_has_text(text))
        return rw_fail(err, ENOENT, "%s lists no CPUs; check runner.cpu_sysfs_path", sysfs);
    RW_AUTO_CPUSET struct rw_cpuset online = {0};
    if (parse_cpuset(text, &online, err) < 0)
        return rw_wrap(err, "reading %s", sysfs);

    cpus->has_topology = true;
    for (size_t i = 0; i < online.ids.count; i++) {
        uint64_t id = online.ids.items[i];
        RW_AUTO_FREE char *siblings =
            rw_sysfs_text("%s/cpu%" PRIu64 "/topology/thread_siblings_list", sysfs, id);
        cpus->has_topology &= rw_has_text(siblings);
        *RW_APPEND(cpus->items, cpus->count) =
            (struct rw_cpu){id, rw_has_text(siblings) ? strtoull(siblings, NULL, 10) : id};
    }
    return 0;
}

static bool leads_its_core(const struct rw_cpus *cpus, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (cpus->items[i].core == cpus->items[index].core)
            return false;
    return true;
}

size_t rw_cpus_core_count(const struct rw_cpus *cpus)
{
    size_t count = 0;
    for (size_t i = 0; i < cpus->count; i++)
        count += leads_its_core(cpus, i);
    return count;
}

static size_t thread_count(const struct rw_cpus *cpus, uint64_t core)
{
    size_t count = 0;
    for (size_t i = 0; i < cpus->count; i++)
        count += cpus->items[i].core == core;
    return count;
}

static int check_listed(const struct rw_cpus *cpus, const struct rw_cpuset_request *request,
                        uint64_t id, struct rw_error *err)
{
    const struct rw_cpu *cpu = NULL, *end = cpus->items + cpus->count;
    for (const struct rw_cpu *at = cpus->items; at < end; at++)
        if (at->id == id)
            cpu = at;
    if (!cpu)
        return rw_fail(err, EINVAL, "cpuset: CPU %" PRIu64 " is not among the %zu that are online",
                       id, cpus->count);
    for (const struct rw_cpu *other = cpus->items; request->topology && other < end; other++) {
        bool wanted = rw_streq(request->topology, "full_cores");
        if (other != cpu && other->core == cpu->core && has_cpu(request->list, other->id) != wanted)
            return rw_fail(err, EINVAL,
                           "cpuset: CPUs %" PRIu64 " and %" PRIu64 " share a core, so "
                           "cpuset_topology %s needs %s",
                           id, other->id, request->topology, wanted ? "both" : "one left out");
    }
    return 0;
}

static void shuffle(struct rw_cpus *cpus)
{
    for (size_t i = cpus->count; i > 1; i--) {
        char hex[13];
        rw_random_hex(hex, sizeof hex - 1);
        size_t j = (size_t)(strtoull(hex, NULL, 16) % i);
        struct rw_cpu held = cpus->items[i - 1];
        cpus->items[i - 1] = cpus->items[j];
        cpus->items[j] = held;
    }
}

/* Cores with the most threads go first: on a hybrid CPU the others then fill an odd remainder. */
static void draw_full_cores(const struct rw_cpus *cpus, uint64_t count, struct rw_cpuset *cpuset)
{
    size_t most = 0;
    for (size_t i = 0; i < cpus->count; i++)
        most = RW_MAX(most, thread_count(cpus, cpus->items[i].core));
    for (size_t threads = most; threads > 0; threads--) {
        for (size_t i = 0; i < cpus->count && cpuset->ids.count + threads <= count; i++) {
            uint64_t core = cpus->items[i].core;
            if (!leads_its_core(cpus, i) || thread_count(cpus, core) != threads)
                continue;
            for (size_t j = i; j < cpus->count; j++)
                if (cpus->items[j].core == core)
                    add_cpu(cpuset, cpus->items[j].id);
        }
    }
}

static enum rw_status draw(struct rw_cpus *cpus, const struct rw_cpuset_request *request,
                           struct rw_cpuset *cpuset, struct rw_error *err)
{
    shuffle(cpus);
    if (rw_streq(request->topology, "full_cores"))
        draw_full_cores(cpus, request->count, cpuset);
    else
        for (size_t i = 0; i < cpus->count && cpuset->ids.count < request->count; i++)
            if (!request->topology || leads_its_core(cpus, i))
                add_cpu(cpuset, cpus->items[i].id);
    if (cpuset->ids.count == request->count)
        return 0;
    rw_cpuset_free(cpuset);
    return rw_refuse(
        err, "cpuset_count %" PRIu64 "%s%s cannot be met by %zu online CPUs on %zu cores",
        request->count, request->topology ? " with cpuset_topology " : "",
        request->topology ? request->topology : "", cpus->count, rw_cpus_core_count(cpus));
}

enum rw_status rw_cpuset_choose(const char *sysfs, const struct rw_cpuset_request *request,
                                struct rw_cpuset *cpuset, struct rw_error *err)
{
    if (request->list.count == 0 && request->count == 0)
        return 0;
    RW_AUTO_CPUS struct rw_cpus cpus = {0};
    if (rw_cpus_read(sysfs, &cpus, err) < 0)
        return -1;
    if (request->topology && !cpus.has_topology)
        return rw_fail(err, ENOTSUP, "cpuset_topology: %s does not say which CPUs share a core",
                       sysfs);
    if (request->list.count == 0)
        return draw(&cpus, request, cpuset, err);
    for (size_t i = 0; i < request->list.count; i++)
        if (check_listed(&cpus, request, request->list.items[i], err) < 0)
            return RW_REFUSED;
    for (size_t i = 0; i < request->list.count; i++)
        add_cpu(cpuset, request->list.items[i]);
    return 0;
}
