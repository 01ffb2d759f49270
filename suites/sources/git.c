/* In the `git` source, each commit gets a tree of its own in the cache, which never changes, so
 * runs of different versions do not disturb each other. */
#include "suites/sources/build.h"

#include "core/base/child.h"
#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/http/http.h"
#include "suites/remote/cache.h"

#include <string.h>
#include <unistd.h>

#define GIT_TIMEOUT_NS (7200 * RW_SECOND)

struct git_source {
    struct rw_source common;
    const char *repo, *version;
};

struct repository {
    const char *url;
    const char *git_dir;
    const char *commit;
};

/* The URL may hold a password, so it travels in the environment, and reaches no file. */
static int git(const struct repository *repo, const char *const args[], struct rw_buf *output,
               struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv argv = {0};
    rw_strv_add_all(&argv, RW_ARGV("git", "--git-dir", repo->git_dir,
                                   "--config-env=remote.origin.url=REWIND_GIT_URL", "-c",
                                   "core.autocrlf=false", "-c", "gc.auto=0", "-c",
                                   "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120"));
    rw_strv_add_all(&argv, args);
    RW_AUTO_FREE char *url = rw_format("REWIND_GIT_URL=%s", repo->url);
    RW_AUTO_FREE char *index = rw_format("GIT_INDEX_FILE=%s/index", repo->git_dir);
    const struct rw_exec_options options = {.env = RW_ARGV(url, index, "GIT_TERMINAL_PROMPT=0"),
                                            .output = output,
                                            .timeout_ns = GIT_TIMEOUT_NS,
                                            .cancellable = true};
    return rw_exec(rw_strv_view(&argv), &options, err);
}

static bool looks_like_commit(const char *version)
{
    size_t length = strlen(version);
    return length >= 7 && length <= 40 && strspn(version, "0123456789abcdefABCDEF") == length;
}

/* Returns the commit's full id, or NULL if the cached repository lacks it. */
static char *resolve(const struct repository *repo, const char *name)
{
    RW_AUTO_FREE char *query = rw_format("%s^{commit}", name);
    RW_AUTO_BUF struct rw_buf output = {0};
    if (git(repo, RW_ARGV("rev-parse", "--quiet", "--verify", query), &output, NULL) < 0)
        return NULL;
    return rw_strndup(rw_buf_text(&output), strcspn(rw_buf_text(&output), "\n"));
}

/* Servers give out no commit by a short id, and some none by any id: the history has it. */
static int fetch_history(const struct repository *repo, struct rw_error *err)
{
    return git(repo,
               RW_ARGV("fetch", "--quiet", "--depth=2147483647", "origin",
                       "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"),
               NULL, err);
}

static int find_commit(const struct repository *repo, const char *version, char **commit,
                       struct rw_error *err)
{
    if (git(repo, RW_ARGV("init", "--quiet", "--bare"), NULL, err) < 0)
        return -1;
    *commit = looks_like_commit(version) ? resolve(repo, version) : NULL;
    if (*commit)
        return 0;
    RW_AUTO_FREE char *shown = rw_url_redact(repo->url, true);
    rw_info("fetching %s of %s", version, shown);
    if (git(repo, RW_ARGV("fetch", "--quiet", "--depth=1", "--", "origin", version), NULL, err) ==
        0)
        *commit = resolve(repo, "FETCH_HEAD");
    else if (looks_like_commit(version) && fetch_history(repo, err) == 0)
        *commit = resolve(repo, version);
    else
        return -1;
    return *commit ? 0 : rw_fail(err, ENOENT, "the repository has no such commit");
}

static int check_out(const void *context, const char *dir, struct rw_error *err)
{
    const struct repository *repo = context;
    RW_AUTO_FREE char *index = rw_path_join(repo->git_dir, "index");
    unlink(index);
    return git(
        repo,
        RW_ARGV("--work-tree", dir, "checkout", "--quiet", "--force", "--detach", repo->commit),
        NULL, err);
}

/* Under our lock no other git works here, so git's own locks are those of a run that was killed. */
static void remove_stale_locks(const char *git_dir)
{
    static const char *const locks[] = {"index.lock", "shallow.lock", "HEAD.lock", "config.lock"};
    for (size_t i = 0; i < RW_COUNT(locks); i++) {
        RW_AUTO_FREE char *path = rw_path_join(git_dir, locks[i]);
        unlink(path);
    }
}

static int prepare_tree(struct rw_build *build, const struct git_source *source,
                        struct rw_error *err)
{
    RW_AUTO_FREE char *dir =
        rw_cache_path(&build->spec->fetcher, "git-%s", rw_cache_key(source->repo).text);
    RW_AUTO_FREE char *git_dir = rw_path_join(dir, "repository");
    RW_AUTO_CLOSE int lock = rw_cache_lock(git_dir, err);
    if (lock < 0)
        return -1;
    remove_stale_locks(git_dir);
    struct repository repo = {.url = source->repo, .git_dir = git_dir};
    RW_AUTO_FREE char *commit = NULL;
    if (find_commit(&repo, source->version, &commit, err) < 0)
        return -1;
    repo.commit = commit;
    rw_build_describe(build, "sha", commit);
    build->root = rw_path_join(dir, commit);
    return rw_cache_tree(build->root, check_out, &repo, err);
}

/* git quotes a URL's user name, which may be a token, when it wants a password for it. */
static void hide_user(const char *url, struct rw_error *err)
{
    const char *authority = strstr(url, "://");
    if (!err || !authority)
        return;
    RW_AUTO_FREE char *user =
        rw_strndup(authority, strlen("://") + strcspn(authority + strlen("://"), ":@/"));
    for (char *at = err->message; (at = strstr(at, user)); at++)
        if (at[strlen(user)] == '@')
            memset(at + strlen("://"), '*', strlen(user) - strlen("://"));
}

static int load(struct rw_build *build, struct rw_error *err)
{
    const struct git_source *source = (const struct git_source *)build->spec->source;
    build->has_submodules = true;
    rw_build_describe(build, "repo", source->repo);
    rw_build_describe(build, "version", source->version);
    if (prepare_tree(build, source, err) == 0)
        return rw_files_load(build, err);
    hide_user(source->repo, err);
    return rw_wrap(err, "getting '%s' of %s", source->version, rw_json_text(build->source, "repo"));
}

/* clang-format off */
#define RW_TARGET struct git_source
const struct rw_source_kind rw_git_source = {
    .section = {RW_GROUP("git", SECTION, "Step files in a git repository.", .rows = RW_ROWS(
        RW_KEY("repo", TEXT, repo, "Its URL.", .flags = RW_OPT_REQUIRED),
        RW_KEY("version", TEXT, version, "A branch, tag or commit.", .flags = RW_OPT_REQUIRED),
        {.key = "", .rows = rw_step_keys}))},
    .size = sizeof(RW_TARGET),
    .summary_key = "git",
    .lacking = "no step file of the repository matches the globs in 'steps'",
    .load = load,
};
