/* Fetches the trees of fixtures and genesis files, in each mode. */
#include "suites/eest/eest.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/http/http.h"
#include "suites/eest/source.h"
#include "suites/remote/cache.h"
#include "suites/remote/github.h"
#include "suites/remote/unpack.h"
#include "suites/sources/paths.h"

#define DEFAULT_SUBDIR "fixtures/blockchain_tests_engine_x"

/* This is one of the two trees, while it is being fetched. */
struct tree {
    const struct rw_fetcher *fetcher;
    const struct rw_eest_spec *spec;
    const struct rw_eest_tree *from;
    const char *label;
    const char *default_name; /* This names its artifact, and with .tar.gz its release asset. */
    char *path;
    char *resolved_run_id;
};

static void drop_tree(struct tree *tree)
{
    free(tree->path);
    free(tree->resolved_run_id);
}

static int from_dir(struct tree *tree, struct rw_error *err)
{
    if (!rw_is_dir(tree->from->dir))
        return rw_fail(err, ENOENT, "%s is not a directory", tree->from->dir);
    tree->path = rw_path_absolute(tree->from->dir);
    return 0;
}

static int from_tarball(struct tree *tree, struct rw_error *err)
{
    RW_AUTO_FREE char *absolute = rw_path_absolute(tree->from->tarball);
    RW_AUTO_FREE char *stem = rw_cache_path(tree->fetcher, "eest-local/%s", tree->label);
    return rw_unpack_cached(tree->fetcher, RW_ARGV(absolute), stem, &tree->path, err);
}

/* `dir` is where benchmarkoor keeps this download's trees. A complete one there does not say which
 * content it holds, so it serves only when the server has nothing to offer. */
static int from_download(const char *const urls[], const char *dir, struct tree *tree,
                         struct rw_error *err)
{
    RW_AUTO_FREE char *stem = rw_path_join(dir, tree->label);
    RW_AUTO_FREE char *tree_mark = rw_format("%s.complete", stem);
    enum rw_fetch_outcome outcome = rw_unpack_cached(tree->fetcher, urls, stem, &tree->path, err);
    if (outcome != RW_FETCH_UNAVAILABLE || rw_cancel_check(NULL) < 0 || !rw_is_dir(stem) ||
        !(rw_exists(tree_mark) || rw_exists_in(dir, ".complete")))
        return outcome < 0 ? -1 : 0;
    rw_warn("using the cached copy in %s, which could not be revalidated: %s", stem, err->message);
    tree->path = RW_TAKE(stem);
    return 0;
}

static int from_urls(struct tree *tree, struct rw_error *err)
{
    const char *const whole[] = {tree->from->url, NULL};
    const char *const *urls = rw_has_items(tree->from->url_parts) ? tree->from->url_parts : whole;
    RW_AUTO_FREE char *joined = rw_list_join(urls, "\n");
    RW_AUTO_FREE char *dir = rw_cache_path(tree->fetcher, "eest-url/%s", rw_cache_key(joined).text);
    return from_download(urls, dir, tree, err);
}

static int from_release(struct tree *tree, struct rw_error *err)
{
    const char *repo = tree->spec->github_repo;
    RW_AUTO_FREE char *asset = rw_format("%s.tar.gz", tree->default_name);
    RW_AUTO_FREE char *url =
        rw_github_release_url(tree->fetcher, repo, tree->spec->github_release, asset);
    RW_AUTO_FREE char *folder = rw_url_escape(tree->spec->github_release, "@");
    RW_AUTO_FREE char *dir =
        rw_cache_path(tree->fetcher, "eest/%s/%s", rw_cache_key(repo).text, folder);
    return from_download(RW_ARGV(url), dir, tree, err);
}

static const char *artifact_name(const struct tree *tree)
{
    return rw_has_text(tree->from->artifact) ? tree->from->artifact : tree->default_name;
}

static int unpack_artifact(const void *context, const char *dir, struct rw_error *err)
{
    const struct tree *tree = context;
    RW_AUTO_FREE char *page = NULL;
    if (rw_github_artifact_page(tree->fetcher, tree->spec->github_repo, tree->resolved_run_id,
                                artifact_name(tree), &page, err) < 0)
        return -1;
    return rw_fetch_and_unpack(tree->fetcher, RW_ARGV(page), dir, err);
}

static int from_artifact(struct tree *tree, struct rw_error *err)
{
    const char *repo = tree->spec->github_repo;
    if (rw_has_text(tree->from->run_id))
        tree->resolved_run_id = rw_strdup(tree->from->run_id);
    else if (rw_github_newest_run(tree->fetcher, repo, artifact_name(tree), &tree->resolved_run_id,
                                  err) < 0)
        return -1;
    RW_AUTO_FREE char *name = rw_format("%s-%s", artifact_name(tree), tree->resolved_run_id);
    RW_AUTO_FREE char *folder = rw_url_escape(name, NULL);
    tree->path = rw_cache_path(tree->fetcher, "eest-artifacts/%s/%s/%s", rw_cache_key(repo).text,
                               folder, tree->label);
    return rw_cache_tree(tree->path, unpack_artifact, tree, err);
}

/* Leaves the path NULL if the spec names no such tree. */
static int get_tree(struct tree *tree, struct rw_error *err)
{
    if (rw_has_text(tree->from->dir))
        return from_dir(tree, err);
    if (rw_has_text(tree->from->tarball))
        return from_tarball(tree, err);
    if (rw_has_text(tree->from->url) || rw_has_items(tree->from->url_parts))
        return from_urls(tree, err);
    if (!rw_has_text(tree->spec->github_repo))
        return 0;
    if (rw_has_text(tree->spec->github_release))
        return from_release(tree, err);
    if (rw_has_text(tree->spec->fixtures.artifact) || rw_has_text(tree->spec->genesis.artifact))
        return from_artifact(tree, err);
    return 0;
}

/* A genesis tree that the config names must exist; one that it only implies can be done without. */
static int get_genesis_tree(struct tree *tree, struct rw_error *err)
{
    struct rw_error failure = {0};
    if (get_tree(tree, &failure) == 0)
        return 0;
    if (rw_cancel_check(NULL) < 0 || rw_has_text(tree->from->dir) ||
        rw_has_text(tree->from->tarball) || rw_has_text(tree->from->url) ||
        rw_has_text(tree->from->artifact) || rw_has_text(tree->from->run_id))
        return rw_fail(err, failure.code, "getting the genesis files: %s", failure.message);
    rw_warn("genesis files will be derived from the fixtures: %s", failure.message);
    free(RW_TAKE(tree->path));
    return 0;
}

static void describe(struct rw_build *build, const char *subdir, const struct tree *fixtures,
                     const struct tree *genesis)
{
    const struct rw_eest_spec *spec = fixtures->spec;
    rw_build_describe(build, "github_repo", spec->github_repo);
    rw_build_describe(build, "github_release", spec->github_release);
    rw_build_describe(build, "fixtures_url", fixtures->from->url);
    rw_build_describe_list(build, "fixtures_url_parts", fixtures->from->url_parts);
    rw_build_describe(build, "genesis_url", genesis->from->url);
    rw_build_describe(build, "fixtures_subdir", subdir);
    rw_build_describe(build, "fixtures_artifact_name", fixtures->from->artifact);
    rw_build_describe(build, "genesis_artifact_name", genesis->from->artifact);
    rw_build_describe(build, "fixtures_artifact_run_id", fixtures->resolved_run_id);
    rw_build_describe(build, "genesis_artifact_run_id", genesis->resolved_run_id);
    rw_build_describe(build, "local_fixtures_dir", fixtures->from->dir);
    rw_build_describe(build, "local_genesis_dir", genesis->from->dir);
    rw_build_describe(build, "local_fixtures_tarball", fixtures->from->tarball);
    rw_build_describe(build, "local_genesis_tarball", genesis->from->tarball);
}

/* With no subdirectory configured and none of the default name, the whole tree is searched. */
static const char *choose_subdir(const char *configured, const char *tree)
{
    if (rw_has_text(configured))
        return configured;
    RW_AUTO_FREE char *usual = rw_path_join(tree, DEFAULT_SUBDIR);
    return rw_is_dir(usual) ? DEFAULT_SUBDIR : ".";
}

int rw_eest_locate(struct rw_build *build, char **fixtures_tree, struct rw_error *err)
{
    const struct rw_eest_spec *spec = (const struct rw_eest_spec *)build->spec->source;
    __attribute__((cleanup(drop_tree))) struct tree fixtures = {
        &build->spec->fetcher, spec, &spec->fixtures, "fixtures",
        .default_name = "fixtures_benchmark"};
    __attribute__((cleanup(drop_tree))) struct tree genesis = {&build->spec->fetcher, spec,
                                                               &spec->genesis, "genesis",
                                                               .default_name = "benchmark_genesis"};
    if (get_tree(&fixtures, err) < 0)
        return rw_wrap(err, "getting the fixtures");
    if (!fixtures.path)
        return rw_fail(err, EINVAL, "eest_fixtures does not say where the fixtures are");
    const char *subdir = choose_subdir(spec->fixtures_subdir, fixtures.path);
    RW_AUTO_FREE char *clean = rw_path_clean(subdir);
    build->root = *clean ? rw_path_join(fixtures.path, clean) : rw_strdup(fixtures.path);
    if (!rw_is_dir(build->root))
        return rw_fail(err, ENOENT, "there is no fixtures_subdir '%s' in %s", subdir,
                       fixtures.path);
    if (get_genesis_tree(&genesis, err) < 0)
        return -1;
    describe(build, subdir, &fixtures, &genesis);
    build->suite->genesis_dir = RW_TAKE(genesis.path);
    *fixtures_tree = RW_TAKE(fixtures.path);
    return 0;
}
