/* Reading, expanding and merging files, and the environment's overrides. */
#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/secrets/secrets.h"
#include "tests/unit/core/config/loading.h"

static const char *expanded(const char *text)
{
    RW_AUTO_FREE char *file = rw_format("runner.benchmark.tests.filter: '<%s>'\n", text);
    return load(GETH, file)->tests.filter;
}

Test(expansion, follows_each_form_of_reference)
{
    setenv("A", "one", 1);
    setenv("EMPTY", "", 1);
    cr_assert_str_eq(expanded("$A/${A}x $A_"), "<one/onex >");
    cr_assert_str_eq(expanded("${A:-no} ${EMPTY:-yes} ${UNSET:-a:-b}"), "<one yes a:-b>");
    cr_assert_str_eq(expanded("${UNSET:-${A}}"), "<${A}>");
    cr_assert_str_eq(expanded("$1x $@ $*y"), "<x  y>");
    cr_assert_str_eq(expanded("$ $(pwd) a${}b"), "<$ $(pwd) ab>");
    cr_assert_str_eq(expanded("a${b"), "<ab>");
}

Test(expansion, the_fallback_of_a_secret_name_is_a_secret)
{
    cr_assert_str_eq(expanded("${API_TOKEN:-k7Qw93hushZx1} ${COLOUR:-green}"),
                     "<k7Qw93hushZx1 green>");
    RW_AUTO_FREE char *shown = rw_redacted("k7Qw93hushZx1 green");
    cr_assert_str_eq(shown, RW_REDACTED " green");
}

Test(expansion, two_dollars_are_a_literal_one)
{
    setenv("A", "one", 1);
    cr_assert_str_eq(expanded("$$A $$@ $${A} $$$A"), "<$A $@ ${A} $one>");
    cr_assert_str_empty(warnings());
}

Test(expansion, warns_of_an_unset_name_but_not_in_a_comment)
{
    setenv("EMPTY", "", 1);
    load(GETH "    # $IN_COMMENT\n    restart: \"a # $pid $EMPTY ${B:-}\" # $TOO\n");
    cr_assert_str_eq(warnings(), "warning: 1.yaml:5: $pid is not set and becomes nothing "
                                 "(write $$ for a literal $)\n");
}

Test(expansion, keeps_line_numbers_after_a_variable_of_several_lines)
{
    setenv("ARGS", "\n      - a\n      - b", 1);
    assert_refused("1.yaml:5: runner.instances[0].run_timeout",
                   GETH "    extra_args: $ARGS\n    run_timeout: 5\n");
}

Test(expansion, takes_the_environment_then_global_env_of_any_file_then_the_fallback)
{
    setenv("OUTER", "outer", 1);
    const struct rw_instance *instance = load_instance(
        GETH "    extra_args: [\"$OUTER\", \"${Later:-no}\", \"${CHAINED:-fallback}\", \"$COPY\"]\n"
             "global.env: {OUTER: inner, Later: first}\n",
        "global:\n  env:\n    Later: second\n    CHAINED: $Later\n    COPY: ${OUTER}!\n");
    cr_assert_str_eq(joined(instance->extra_args), "outer second fallback outer!");
}

Test(expansion, reads_global_env_of_a_file_that_is_yaml_only_once_expanded)
{
    cr_assert_str_eq(
        joined(load_instance(GETH "    command: [${A}]\nglobal.env: {A: x}\n")->command), "x");
}

Test(merging, merges_maps_and_replaces_all_else)
{
    const struct rw_plan *plan =
        load(GETH "runner: {run_timeout: 1h, github_token: t, plugin_dirs: [a, b]}\n"
                  "runner.benchmark.tests.metadata.labels: {x: 1, y: 2}\n",
             "runner:\n  github_token:\n  plugin_dirs: [c]\n  instances: [{id: b, client: besu}]\n"
             "  benchmark: {tests: {metadata: {labels: {y: 3}}}}\n",
             "runner: {benchmark: ~, client: {}}\n", "");
    cr_assert_eq(plan->run_timeout_ns, 3600 * RW_SECOND);
    cr_assert_null(plan->github_token);
    cr_assert_str_eq(joined(plan->plugin_dirs), "c");
    cr_assert_eq(plan->instance_count, 1);
    cr_assert_str_eq(plan->instances[0].id, "b");
    cr_assert_str_eq(rw_pairs_get(plan->tests.labels, "x"), "1");
    cr_assert_str_eq(rw_pairs_get(plan->tests.labels, "y"), "3");
}

Test(merging, a_bad_value_that_is_replaced_does_no_harm)
{
    cr_assert_eq(
        load(GETH "runner.run_timeout: soon\n", "runner.run_timeout: 1s\n")->run_timeout_ns,
        RW_SECOND);
}

Test(merging, false_switches_off_an_earlier_map)
{
    cr_assert_not(load_instance(GETH "runner.client.config.bootstrap_fcu: "
                                     "{enabled: true, max_retries: 2, backoff: 1s}\n",
                                "runner.client.config.bootstrap_fcu: false\n")
                      ->bootstrap_fcu.retry.enabled);
}

#define SOURCE "runner.benchmark.tests.source"

Test(merging, a_later_kind_of_source_displaces_an_earlier_one)
{
    const char *local = GETH SOURCE ".local: {base_dir: d, pre_run_steps: p}\n";
    const struct rw_plan *plan = load(local, SOURCE ".git: {repo: r, version: 1.10}\n");
    cr_assert_eq(plan->tests.source->kind, &rw_git_source);
    size_t version_at = rw_option_find(rw_git_source.section->rows, "version")->offset;
    cr_assert_str_eq(*(const char *const *)((const char *)plan->tests.source + version_at), "1.10");
    cr_assert_null(plan->tests.source->pre_run_steps[0]);
    cr_assert_eq(load(local, SOURCE ".eest_fixtures:\n")->tests.source->kind, &rw_local_source);
    assert_refused("only one kind of source",
                   GETH SOURCE ".local.base_dir: d\n" SOURCE ".archive.file: f\n");
}

Test(overrides, set_keys_with_or_without_a_file)
{
    setenv("BENCHMARKOOR_RUNNER_BENCHMARK_TESTS_FILTER", "$kept: as it is", 1);
    setenv("BENCHMARKOOR_RUNNER_CONTAINER_NETWORK", "", 1);
    setenv("BENCHMARKOOR_RUNNER_CLIENT_CONFIG_RESOURCE_LIMITS_CPUSET", "3,1", 1);
    setenv("BENCHMARKOOR_RUNNER_CLIENT_CONFIG_BOOTSTRAP_FCU_MAX_RETRIES", "7", 1);
    setenv("BENCHMARKOOR_RUNNER_CLIENT_DATADIRS_GETH_METHOD", "zfs", 1);
    setenv("BENCHMARKOOR_RUNNER_CLIENT_CONFIG_METADATA_LABELS_TEAM", "red", 1);
    const struct rw_plan *plan =
        load(GETH "runner:\n  container_network: n\n  client:\n"
                  "    datadirs: {geth: {source_dir: d}}\n"
                  "    config: {bootstrap_fcu: true, metadata: {labels: {Team: blue}}}\n");
    const struct rw_instance *instance = plan->instances;
    cr_assert_str_eq(plan->tests.filter, "$kept: as it is");
    cr_assert_str_eq(plan->container_network, "n");
    cr_assert(instance->limits.cpuset.count == 2 && instance->limits.cpuset.items[0] == 3);
    cr_assert(instance->bootstrap_fcu.retry.enabled);
    cr_assert_eq(instance->bootstrap_fcu.retry.max_retries, 7);
    cr_assert_str_eq(instance->datadir.method, "zfs");
    cr_assert_str_eq(rw_pairs_get(instance->labels, "Team"), "red");
    cr_assert_str_empty(warnings());
}

Test(overrides, a_mistake_names_the_variable)
{
    setenv("BENCHMARKOOR_RUNNER_RUN_TIMEOUT", "5", 1);
    setenv("BENCHMARKOOR_RUNNER_BENCHMARK_TEST_FILTER", "x", 1);
    assert_refused("BENCHMARKOOR_RUNNER_RUN_TIMEOUT: runner.run_timeout: ", GETH);
    assert_contains(warnings(), "did you mean BENCHMARKOOR_RUNNER_BENCHMARK_TESTS_FILTER?");
}

Test(keys, match_in_any_case_while_the_users_own_names_keep_theirs)
{
    const struct rw_instance *instance =
        load_instance(GETH "    ENVIRONMENT: {Path: 010, ON: true, NONE: }\n"
                           "RUNNER.Client.config.metadata.labels: {GitHub.SHA: false}\n");
    cr_assert_str_eq(rw_pairs_get(instance->environment, "Path"), "010");
    cr_assert_str_eq(rw_pairs_get(instance->environment, "ON"), "true");
    cr_assert_str_eq(rw_pairs_get(instance->environment, "NONE"), "");
    cr_assert_str_eq(rw_pairs_get(instance->labels, "GitHub.SHA"), "false");
}

Test(keys, an_unknown_one_warns_with_a_suggestion)
{
    load(GETH "    extra_arg: [a]\nrunner:\n  rollback_strategy: none\n  zzzzzzz: 1\n");
    assert_contains(warnings(), "1.yaml:4: unknown key 'runner.instances[0].extra_arg' "
                                "(did you mean 'extra_args'?)");
    assert_contains(warnings(), "(did you mean 'client.config.rollback_strategy'?)");
    assert_contains(warnings(), "1.yaml:7: unknown key 'runner.zzzzzzz'\n");
}

Test(keys, each_unsupported_one_warns_once)
{
    const char *file =
        GETH "    db_compaction: {enabled: true}\n"
             "builder: {a: 1}\napi: {b: 2}\n"
             "runner: {live_reporting: {token: t}, storage_probe: {enabled: true}}\n";
    load(file, file);
    RW_AUTO_STRV struct rw_strv lines = {0};
    rw_strv_split(&lines, warnings(), '\n');
    cr_assert_eq(lines.count, 2, "%s", warnings());
    for (size_t i = 0; i < lines.count; i++)
        assert_contains(lines.items[i], "is ignored: rewind-bench does not ");
}

Test(yaml, follows_anchors_and_merge_keys)
{
    const struct rw_plan *plan = load("common: &a {client: geth, image: a, restart: r}\n"
                                      "x-more: [&b {image: b, genesis: g}]\n"
                                      "runner.instances:\n"
                                      "  - {id: one, <<: [*a, *b], restart: own}\n"
                                      "  - {<<: *a, id: two}\n");
    cr_assert_str_eq(plan->instances[0].image, "a");
    cr_assert_str_eq(plan->instances[0].genesis, "g");
    cr_assert_str_eq(plan->instances[0].restart, "own");
    cr_assert_str_eq(plan->instances[1].restart, "r");
    cr_assert_str_empty(warnings());
}

Test(yaml, reads_a_file_as_windows_saves_it)
{
    const struct rw_instance *instance = load_instance(
        "\xef\xbb\xbf---\r\nrunner.instances:\r\n\r\n  - id: a\r\n    client: geth\r\n"
        "    command:\r\n      - |\r\n        x\r\n        y\r\n    genesis: a b/\xc3\xa9");
    cr_assert_str_eq(instance->command[0], "x\ny\n");
    cr_assert_str_eq(instance->genesis, "a b/\xc3\xa9");

    struct rw_error err;
    RW_AUTO_BUF struct rw_buf wide = {0};
    rw_buf_add_text(&wide, "\xff\xfe");
    for (const char *at = GETH; *at; at++)
        rw_buf_add(&wide, (char[]){*at, 0}, 2);
    assert_ok(rw_file_write("wide.yaml", wide.data, wide.length, &err));
    RW_AUTO_PLAN struct rw_plan *plan = NULL;
    assert_ok(rw_plan_load(RW_ARGV("wide.yaml"), NULL, &plan, &err));
    cr_assert_str_eq(plan->instances[0].id, "a");
}

Test(yaml, names_the_line_of_what_is_wrong)
{
    assert_refused("1.yaml:2: not valid YAML", "runner:\n\tinstances: []\n");
    assert_refused("not tabs", "runner:\n\tinstances: []\n");
    assert_refused("1.yaml:4: key 'id' is already set at 1.yaml:2", GETH "    id: b\n");
    assert_refused("2.yaml:2: invalid", GETH, "# ok\n# caf\xe9 au lait\n");
    assert_refused("1.yaml:5: a second YAML document", GETH "---\nrunner: {}\n");
    assert_refused("no-break space", "runner:\n  a:\xc2\xa0x\n  b: c\n");
    assert_refused("must hold a map", "- a\n");
    assert_refused("1.yaml:1: *a has no anchor", "x: &a [*a]\n");
    assert_refused("1.yaml:4: runner.instances[0].command[0]: expected text, found a map",
                   GETH "    command: [a: b]\n");
    assert_refused("1.yaml:1: runner: expected a map, found a list", "runner: [a]\n");
}

Test(yaml, limits_aliases_and_nesting)
{
    RW_AUTO_BUF struct rw_buf wide = {0};
    RW_AUTO_BUF struct rw_buf deep = {0};
    RW_AUTO_BUF struct rw_buf dotted = {0};
    rw_buf_add_text(&wide, "a0: &a0 [x]\n");
    rw_buf_add_text(&deep, "a: ");
    rw_buf_add_text(&dotted, GETH "    ? checkpoint_restore_strategy_options");
    for (int i = 0; i < 40; i++)
        rw_buf_printf(&wide, "a%d: &a%d [*a%d, *a%d]\n", i + 1, i + 1, i, i);
    for (int i = 0; i < 2000; i++) {
        rw_buf_add_char(&deep, '[');
        rw_buf_add_text(&dotted, ".a");
    }
    rw_buf_add_text(&dotted, "\n    : 1\n");
    assert_refused("with aliases written out", wide.data);
    assert_refused("nested deeper than 64", deep.data);
    cr_assert_eq(load_instance(dotted.data)->checkpoint_options.count, 0);
}
