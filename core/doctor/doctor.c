/* Puts each runtime, plugin and datadir method through preflight, for the reference client. */
#include "core/doctor/doctor.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/units.h"
#include "core/doctor/noise.h"
#include "core/trial/trial.h"

#include <string.h>
#include <unistd.h>

#define AS_ROOT "sudo -E rewind-bench doctor  # and run as root too"

static const struct {
    const char *name;
    const char *fix;
} runtimes[] = {
    {"process", NULL},
    {"podman", "sudo apt-get install podman && sudo systemctl start podman.socket"},
    {"docker", "sudo apt-get install docker.io && sudo systemctl start docker"},
};

struct doctor {
    struct rw_testbed testbed;
    struct rw_findings *findings;
    bool runtime_works[RW_COUNT(runtimes)];
    const char *runtime_fixes[RW_COUNT(runtimes)];
};

static const char *fix_for(enum rw_status status, const char *usual)
{
    return status == RW_DENIED && geteuid() != 0 ? AS_ROOT : usual;
}

static void check_runtime(struct doctor *doctor, size_t index)
{
    struct rw_runtime *runtime = NULL;
    struct rw_error refusal;
    const char *name = runtimes[index].name;
    enum rw_status status = rw_runtime_open(name, NULL, &runtime, &refusal);
    if (status < 0) {
        doctor->runtime_fixes[index] = fix_for(status, runtimes[index].fix);
        rw_findings_add(doctor->findings, RW_TOPIC_RUNTIME, name, RW_STATE_UNUSABLE,
                        refusal.message, doctor->runtime_fixes[index]);
        return;
    }
    const char *version = rw_runtime_version(runtime);
    rw_findings_add(doctor->findings, RW_TOPIC_RUNTIME, name, RW_STATE_OK,
                    *version ? version : "needs no service", NULL);
    doctor->runtime_works[index] = true;
    rw_runtime_close(runtime);
}

static enum rw_status preflight(struct doctor *doctor, const struct rw_plugin *plugin,
                                const char *runtime, struct rw_error *err)
{
    const struct rw_trial_spec spec = {
        .plugin = plugin, .runtime = runtime, .method = "auto", .uses_host_service = true};
    struct rw_trial trial = {0};
    return rw_trial_close(&trial, rw_trial_check(&trial, &doctor->testbed, &spec, err), err);
}

static void check_strategy(struct doctor *doctor, const struct rw_plugin *plugin)
{
    RW_AUTO_BUF struct rw_buf usable = {0};
    struct rw_error refusal = {ENOTSUP, "it supports none of the runtimes above"};
    const char *fix = NULL;
    /* The loop runs backwards, so that the simplest runtime's refusal is the one that stays. */
    for (size_t i = RW_COUNT(runtimes); i-- > 0;) {
        const char *runtime = runtimes[i].name;
        if (!rw_plugin_supports(plugin, runtime))
            continue;
        if (!doctor->runtime_works[i]) {
            rw_error_set(&refusal, ENOTSUP, "it needs the %s runtime", runtime);
            fix = doctor->runtime_fixes[i];
            continue;
        }
        enum rw_status status = preflight(doctor, plugin, runtime, &refusal);
        if (status < 0)
            fix =
                fix_for(status, strcasestr(refusal.message, "criu") ? "tools/setup/criu.sh" : NULL);
        else
            rw_buf_printf(&usable, "%s%s", usable.length ? ", " : "with ", runtime);
    }
    rw_findings_add(doctor->findings, RW_TOPIC_STRATEGY, plugin->strategy.name,
                    usable.length ? RW_STATE_OK : RW_STATE_UNUSABLE,
                    usable.length ? usable.data : refusal.message, fix);
}

static void check_method(struct doctor *doctor, const char *method)
{
    const struct rw_datadir_spec spec = {.method = method,
                                         .source_dir = doctor->testbed.source_dir,
                                         .tmp_dir = doctor->testbed.dir,
                                         .bare_refusal = true};
    struct rw_resolved_method resolved;
    struct rw_error refusal;
    enum rw_status status = rw_datadir_resolve(&spec, &resolved, &refusal);
    if (status < 0)
        rw_findings_add(doctor->findings, RW_TOPIC_DATADIR, method, RW_STATE_UNUSABLE,
                        refusal.message, fix_for(status, rw_datadir_traits(method)->remedy));
    else
        rw_findings_add(doctor->findings, RW_TOPIC_DATADIR, method, RW_STATE_OK,
                        resolved.bias ? resolved.bias : "no known bias", NULL);
}

static int check_all(struct doctor *doctor, const char *source_dir, struct rw_error *err)
{
    const struct rw_testbed_workload smallest = {
        .heap_bytes = RW_MIB, .data_bytes = RW_MIB, .tests = 1};
    if (rw_testbed_set(&doctor->testbed, &smallest, err) < 0)
        return rw_wrap(err, "setting up the reference client");
    if (source_dir) {
        free(doctor->testbed.source_dir);
        doctor->testbed.source_dir = rw_path_absolute(source_dir);
    }
    for (size_t i = 0; i < RW_COUNT(runtimes); i++)
        check_runtime(doctor, i);

    RW_AUTO_PLUGIN_SET struct rw_plugin_set plugins = {0};
    rw_plugin_load_all(NULL, &plugins);
    for (size_t i = 0; i < plugins.count; i++)
        check_strategy(doctor, &plugins.items[i]);
    for (size_t i = 0; i < plugins.refused.count; i++)
        rw_findings_add(doctor->findings, RW_TOPIC_STRATEGY, "(not loaded)", RW_STATE_UNUSABLE,
                        plugins.refused.items[i], NULL);
    for (const char *const *method = rw_datadir_methods(); *method; method++)
        check_method(doctor, *method);
    return rw_cancel_check(err);
}

int rw_doctor_examine(const char *source_dir, struct rw_findings *findings, struct rw_error *err)
{
    struct doctor doctor = {.findings = findings};
    int result = rw_testbed_open(&doctor.testbed, "doctor", NULL, err);
    if (result == 0)
        result = check_all(&doctor, source_dir, err);
    if (rw_testbed_close(&doctor.testbed, result, err) < 0)
        return -1;
    rw_doctor_check_noise("/sys/devices/system/cpu", "/proc", findings);
    return 0;
}
