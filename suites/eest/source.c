#include "suites/eest/source.h"

/* clang-format off */
#define RW_TARGET struct rw_eest_spec
static const struct rw_option keys[] = {
    RW_KEY("github_repo", TEXT, github_repo, "`owner/name`, for a release or an artifact."),
    RW_KEY("github_release", TEXT, github_release, "Selects a release, by its tag."),
    RW_KEY("fixtures_url", TEXT, fixtures.url,
           "Replaces the release's URL; without a release, selects this tarball or artifact."),
    RW_KEY("fixtures_url_parts", TEXTS, fixtures.url_parts, "The same for a split tarball."),
    RW_KEY("genesis_url", TEXT, genesis.url, "Replaces the URL of the release's genesis files."),
    RW_KEY("fixtures_artifact_name", TEXT, fixtures.artifact,
           "Selects artifacts. With the next key alone it is `fixtures_benchmark`."),
    RW_KEY("genesis_artifact_name", TEXT, genesis.artifact,
           "Selects artifacts. With the key above alone it is `benchmark_genesis`."),
    RW_KEY("fixtures_artifact_run_id", TEXT, fixtures.run_id,
           "The workflow run. By default the newest."),
    RW_KEY("genesis_artifact_run_id", TEXT, genesis.run_id,
           "The workflow run. By default the newest."),
    RW_KEY("local_fixtures_dir", TEXT, fixtures.dir, "Selects a directory."),
    RW_KEY("local_genesis_dir", TEXT, genesis.dir,
           "Its genesis files. Without them, each genesis is derived from the fixtures."),
    RW_KEY("local_fixtures_tarball", TEXT, fixtures.tarball, "Selects a local tarball."),
    RW_KEY("local_genesis_tarball", TEXT, genesis.tarball, "Its genesis files, likewise."),
    RW_KEY("fixtures_subdir", TEXT, fixtures_subdir,
           "The directory that is searched. By default `fixtures/blockchain_tests_engine_x`."),
    RW_GROUP("pre_runs", SECTION, "A bundle of pre-run steps.", .rows = RW_ROWS(
        RW_KEY("fixtures_subdir", TEXT, pre_runs_subdir,
               "The bundle's directory. By default `pre_run_bundle`."),
        RW_KEY("local_fixtures_dir", TEXT, pre_runs_dir,
               "The tree that holds it. By default that of the fixtures."))),
    {.key = "", .rows = rw_warm_up_keys},
    {0},
};
/* clang-format on */

static int check(struct rw_source *source, const char *const given[], struct rw_error *err)
{
    struct rw_eest_spec *eest = (struct rw_eest_spec *)source;
    eest->has_pre_runs = rw_list_has(given, "pre_runs");
    bool artifacts = eest->fixtures.artifact || eest->genesis.artifact;
    bool url = eest->fixtures.url || eest->fixtures.url_parts[0];
    const struct {
        bool selected;
        const char *key;
    } modes[] = {
        {eest->github_release, "github_release"},
        {artifacts, "fixtures_artifact_name"},
        {url && !eest->github_release, "fixtures_url"},
        {eest->fixtures.dir, "local_fixtures_dir"},
        {eest->fixtures.tarball, "local_fixtures_tarball"},
    };
    const char *chosen = NULL;
    for (size_t i = 0; i < RW_COUNT(modes); i++) {
        if (modes[i].selected && chosen)
            return rw_fail(err, EINVAL, "'%s' and '%s' exclude each other", chosen, modes[i].key);
        if (modes[i].selected)
            chosen = modes[i].key;
    }
    if (eest->genesis.dir && !eest->fixtures.dir)
        return rw_fail(err, EINVAL, "'local_genesis_dir' needs 'local_fixtures_dir'");
    if (eest->genesis.tarball && !eest->fixtures.tarball)
        return rw_fail(err, EINVAL, "'local_genesis_tarball' needs 'local_fixtures_tarball'");
    if (!chosen)
        return rw_fail(err, EINVAL,
                       "needs one of github_release, fixtures_artifact_name, fixtures_url, "
                       "local_fixtures_dir or local_fixtures_tarball");
    if (eest->fixtures.url && eest->fixtures.url_parts[0])
        return rw_fail(err, EINVAL, "'fixtures_url' and 'fixtures_url_parts' exclude each other");
    if ((eest->github_release || artifacts) && !eest->github_repo)
        return rw_fail(err, EINVAL, "'%s' needs 'github_repo'", chosen);
    return 0;
}

const struct rw_source_kind rw_eest_source = {
    .section = {RW_GROUP("eest_fixtures", SECTION,
                         "Fixtures of the execution spec tests. Exactly one of a release, "
                         "artifacts, a URL, a directory or a tarball.",
                         .rows = keys)},
    .size = sizeof(RW_TARGET),
    .inputs = (const struct rw_source_input[]){{"local_fixtures_dir", true},
                                               {"local_genesis_dir", true},
                                               {"local_fixtures_tarball", false},
                                               {"local_genesis_tarball", false},
                                               {0}},
    .summary_key = "eest",
    .lacking = "there is no Engine API fixture",
    .shows_root = true,
    .offers_genesis = true,
    .check = check,
    .load = rw_eest_load,
};
