#include "core/config/describe/instance.h"

#include "core/base/units.h"
#include "core/config/keys.h"
#include "core/config/load.h"
#include "core/config/yaml/decode.h"
#include "core/host/cgroup_files.h"

#include <inttypes.h>

static void write_list(struct rw_jw *w, const char *key, const char *const texts[])
{
    if (texts && texts[0])
        rw_jw_strings(w, key, texts);
}

/* Writes "name=value" entries as an object. */
static void write_map(struct rw_jw *w, const char *key, const char *const entries[])
{
    if (!entries || !entries[0])
        return;
    rw_jw_object(w, key);
    rw_jw_pairs(w, entries);
    rw_jw_end_object(w);
}

static void write_duration(struct rw_jw *w, const char *key, int64_t ns)
{
    if (ns > 0)
        rw_jw_text(w, key, rw_show_go_duration(ns).text);
}

static void write_typed(struct rw_jw *w, const struct rw_node *map, const char *key)
{
    rw_jw_text_if(w, key, rw_node_text(map, key));
}

static void write_retry(struct rw_jw *w, const struct rw_instance *instance, const char *key,
                        const struct rw_plan_retry *retry)
{
    const struct rw_node *node = rw_node_get(instance->node, key);
    if (rw_node_is_unset(node))
        return;
    rw_jw_object(w, key);
    rw_jw_bool(w, "enabled", retry->enabled);
    rw_jw_uint(w, "max_retries", retry->max_retries);
    rw_jw_text(w, "backoff", rw_node_text(node, "backoff"));
    write_typed(w, node, "head_block_hash");
    write_typed(w, node, "root_anchor_block_hash");
    rw_jw_end_object(w);
}

static void write_extraction(struct rw_jw *w, const struct rw_instance *instance)
{
    const struct rw_node *node = rw_node_get(instance->node, "opcode_extraction");
    if (rw_node_is_unset(node))
        return;
    rw_jw_object(w, "opcode_extraction");
    rw_jw_bool(w, "enabled", instance->opcode_extraction.enabled);
    write_typed(w, node, "timeout");
    rw_jw_end_object(w);
}

static void write_compaction(struct rw_jw *w, const struct rw_plan_compaction *compaction)
{
    if (!compaction->enabled)
        return;
    rw_jw_object(w, "db_compaction");
    rw_jw_bool(w, "enabled", true);
    rw_jw_array(w, "when");
    for (enum rw_compaction_phase phase = 0; phase < RW_COMPACTION_PHASES; phase++)
        if (rw_compacts(compaction, phase))
            rw_jw_text(w, NULL, rw_compaction_phases[phase]);
    rw_jw_end_array(w);
    write_list(w, "prepare", compaction->prepare);
    rw_jw_text_if(w, "image", compaction->image);
    write_list(w, "extra_args", compaction->extra_args);
    rw_jw_end_object(w);
}

static void write_throttle_lists(struct rw_jw *w, const struct rw_plan_limits *limits)
{
    rw_jw_object(w, "blkio_config");
    for (size_t k = 0; k < RW_THROTTLE_KINDS; k++) {
        enum rw_throttle_kind kind = rw_throttle_order[k];
        bool opened = false;
        for (size_t i = 0; i < limits->throttle_count; i++) {
            if (limits->throttles[i].kind != kind)
                continue;
            if (!opened)
                rw_jw_array(w, rw_throttle_names[kind].config_key);
            opened = true;
            rw_jw_object(w, NULL);
            rw_jw_text(w, "path", limits->throttles[i].device);
            rw_jw_uint(w, "rate", limits->throttles[i].rate);
            rw_jw_end_object(w);
        }
        if (opened)
            rw_jw_end_array(w);
    }
    rw_jw_end_object(w);
}

/* Writes the throttles in the form in which they were configured. */
static void write_throttles(struct rw_jw *w, const struct rw_plan_limits *limits,
                            const struct rw_node *node)
{
    if (limits->throttle_count == 0)
        return;
    RW_EACH_CHILD (list, rw_node_get(node, "blkio_config")) {
        if (list->first) {
            write_throttle_lists(w, limits);
            return;
        }
    }
    rw_jw_text_if(w, "device_path", limits->throttles[0].device);
    for (size_t i = 0; i < limits->throttle_count; i++)
        rw_jw_uint(w, rw_throttle_names[limits->throttles[i].kind].config_key,
                   limits->throttles[i].rate);
}

static void write_limits(struct rw_jw *w, const struct rw_plan_limits *limits,
                         const struct rw_node *node)
{
    if (rw_node_is_unset(node))
        return;
    rw_jw_object(w, "resource_limits");
    RW_AUTO_BUF struct rw_buf cpus = {0};
    for (size_t i = 0; i < limits->cpuset.count; i++)
        rw_buf_printf(&cpus, "%s%" PRIu64, i ? "," : "", limits->cpuset.items[i]);
    rw_jw_text_if(w, "cpuset_cpus", rw_buf_text(&cpus));
    rw_jw_text_if(w, "cpuset_topology", limits->cpuset_topology);
    if (limits->memory_bytes > 0) {
        write_typed(w, node, "memory");
        rw_jw_uint(w, "memory_bytes", limits->memory_bytes);
    }
    if (limits->swap_disabled)
        rw_jw_bool(w, "swap_disabled", true);
    write_throttles(w, limits, node);
    if (limits->cpu_freq_khz > 0 && limits->cpu_freq_khz != RW_FREQUENCY_MAX)
        rw_jw_uint(w, "cpu_freq_khz", limits->cpu_freq_khz);
    if (limits->cpu_turboboost != RW_SWITCH_UNSET)
        rw_jw_bool(w, "cpu_turboboost", limits->cpu_turboboost == RW_SWITCH_ON);
    rw_jw_text_if(w, "cpu_freq_governor", limits->cpu_freq_governor);
    rw_jw_end_object(w);
}

static void write_calls(struct rw_jw *w, const struct rw_instance *instance)
{
    if (instance->post_test_call_count == 0)
        return;
    const struct rw_plan_call *call = instance->post_test_calls;
    rw_jw_array(w, "post_test_rpc_calls");
    RW_EACH_CHILD (node, rw_node_get(instance->node, "post_test_rpc_calls")) {
        rw_jw_object(w, NULL);
        rw_jw_text(w, "method", call->method);
        rw_jw_reformat(w, "params", rw_span_of(call->params ? call->params : "null"));
        write_typed(w, node, "timeout");
        rw_jw_object(w, "dump");
        rw_jw_bool(w, "enabled", call->dump);
        rw_jw_text_if(w, "filename", call->filename);
        rw_jw_end_object(w);
        rw_jw_end_object(w);
        call++;
    }
    rw_jw_end_array(w);
}

static void write_checkpoint_options(struct rw_jw *w, const struct rw_node *node, bool in_place)
{
    if (rw_node_is_unset(node) && !in_place)
        return;
    rw_jw_object(w, "checkpoint_restore_strategy_options");
    write_typed(w, node, "tmpfs_threshold");
    write_typed(w, node, "tmpfs_max_size");
    write_typed(w, node, "wait_after_tcp_drop_connections");
    if (rw_decode_flag(node, "restart_container"))
        rw_jw_bool(w, "restart_container", true);
    if (in_place || rw_decode_flag(node, "restore_in_place"))
        rw_jw_bool(w, "restore_in_place", true);
    rw_jw_end_object(w);
}

static void write_datadir(struct rw_jw *w, const struct rw_datadir_config *datadir,
                          const char *method)
{
    if (!datadir->source_dir)
        return;
    rw_jw_object(w, "datadir");
    rw_jw_text(w, "source_dir", datadir->source_dir);
    rw_jw_text_if(w, "container_dir", datadir->container_dir);
    rw_jw_text(w, "method", method ? method : datadir->method);
    rw_jw_end_object(w);
}

static void write_pairs(struct rw_jw *w, const char *key, struct rw_pairs pairs)
{
    RW_AUTO_STRV struct rw_strv entries = {0};
    for (size_t i = 0; i < pairs.count; i++)
        rw_strv_addf(&entries, "%s=%s", pairs.items[i].key, pairs.items[i].value);
    write_map(w, key, rw_strv_view(&entries));
}

/* Writes the settings that change a measurement, but have no key in benchmarkoor's file. */
static void write_additions(struct rw_jw *w, const struct rw_plan *plan,
                            const struct rw_instance *instance)
{
    bool is_process = rw_streq(plan->runtime, "process");
    if (!is_process && instance->strategy_options.count == 0 &&
        instance->genesis_fork_override.count == 0 && instance->genesis_eips.count == 0)
        return;
    rw_jw_object(w, "rewind");
    rw_jw_text_if(w, "executable", is_process ? instance->executable : NULL);
    write_pairs(w, "strategy_options", instance->strategy_options);
    write_pairs(w, "genesis_fork_override", instance->genesis_fork_override);
    if (instance->genesis_eips.count > 0) {
        rw_jw_object(w, "genesis_eip_override");
        rw_jw_uint(w, "timestamp", instance->genesis_eip_timestamp);
        rw_jw_array(w, "eips");
        for (size_t i = 0; i < instance->genesis_eips.count; i++)
            rw_jw_uint(w, NULL, instance->genesis_eips.items[i]);
        rw_jw_end_array(w);
        rw_jw_end_object(w);
    }
    rw_jw_end_object(w);
}

static void write_launch(struct rw_jw *w, const struct rw_plan *plan,
                         const struct rw_instance *instance, const struct rw_instance_facts *facts)
{
    bool has_image = !rw_streq(plan->runtime, "process") && !rw_streq(plan->runtime, "external");
    rw_jw_text(w, "container_runtime", plan->runtime);
    rw_jw_text(w, "image", has_image ? instance->image : "");
    rw_jw_text_if(w, "image_sha256", facts->image_sha256);
    write_list(w, "entrypoint", instance->entrypoint);
    write_list(w, "command", facts->command);
    write_list(w, "extra_args", instance->extra_args);
    const char *policy = rw_node_text(instance->node, "pull_policy");
    rw_jw_text(w, "pull_policy", policy ? policy : instance->pull_policy);
    rw_jw_text_if(w, "restart", instance->restart);
    write_map(w, "environment", facts->environment);
    rw_jw_text_if(w, "genesis", instance->genesis ? instance->genesis : facts->genesis);
    write_map(w, "genesis_groups", facts->genesis_groups);
    write_datadir(w, &instance->datadir, facts->datadir_method);
}

void rw_instance_describe(struct rw_jw *w, const char *key, const struct rw_plan *plan,
                          const struct rw_instance *instance, const struct rw_instance_facts *facts)
{
    const struct rw_node *node = instance->node;
    const char *plugin = facts->plugin ? facts->plugin : instance->plugin;
    bool in_place = rw_streq(plugin, RW_IN_PLACE_PLUGIN);

    rw_jw_object(w, key);
    rw_jw_text(w, "id", instance->id);
    rw_jw_text(w, "client", instance->client->name);
    write_launch(w, plan, instance, facts);
    rw_jw_text_if(w, "client_version", facts->client_version);
    rw_jw_text(w, "rollback_strategy", in_place ? RW_CHECKPOINT_STRATEGY : plugin);
    write_typed(w, node, "drop_memory_caches");
    write_duration(w, "wait_after_rpc_ready", instance->wait_after_rpc_ready_ns);
    write_duration(w, "run_timeout", instance->run_timeout_ns);
    write_retry(w, instance, "retry_new_payloads_syncing_state", &instance->retry_syncing);
    write_retry(w, instance, "retry_new_payloads_failed_state", &instance->retry_failed);
    write_limits(w, facts->limits ? facts->limits : &instance->limits,
                 rw_node_get(node, "resource_limits"));
    write_calls(w, instance);
    write_duration(w, "post_test_sleep_duration", instance->post_test_sleep_ns);
    write_retry(w, instance, "bootstrap_fcu", &instance->bootstrap_fcu.retry);
    write_extraction(w, instance);
    write_compaction(w, &instance->compaction);
    write_checkpoint_options(w, rw_node_get(node, "checkpoint_restore_strategy_options"), in_place);
    write_additions(w, plan, instance);
    rw_jw_end_object(w);
}
