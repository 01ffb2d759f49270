/* Finds, starts and stops the geth that builds the blocks. */
#include "suites/generate/geth.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "suites/generate/genesis.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#define START_TIMEOUT_NS (120 * RW_SECOND)

/* No flag closes the peer port, or lifts the limits of a call on every version of geth. */
static const char settings[] = "[Node]\nHTTPBodyLimit = 134217728\n"
                               "[Node.HTTPTimeouts]\nWriteTimeout = 600000000000\n"
                               "[Node.P2P]\nListenAddr = \"\"\n";

static char *in_tools_folder(void)
{
    static const char *const places[][2] = {{"REWIND_TOOLS", "bin/geth"},
                                            {"XDG_CACHE_HOME", "rewind-bench/bin/geth"},
                                            {"HOME", ".cache/rewind-bench/bin/geth"}};
    for (size_t i = 0; i < RW_COUNT(places); i++) {
        const char *dir = getenv(places[i][0]);
        if (rw_has_text(dir)) {
            RW_AUTO_FREE char *path = rw_path_join(dir, places[i][1]);
            return rw_which(path);
        }
    }
    return NULL;
}

int rw_geth_find(const char *wanted, char **path, struct rw_error *err)
{
    RW_AUTO_FREE char *found = rw_which(wanted ? wanted : "geth");
    if (!found && wanted)
        return rw_fail(err, EINVAL, "there is no program '%s'", wanted);
    if (!found)
        found = in_tools_folder();
    if (!found)
        return rw_fail(err, ENOENT, "geth is not on PATH: install it (tools/setup/geth.sh)");
    *path = rw_path_absolute(found);
    return 0;
}

static int spawn(struct rw_geth *geth, const char *program, const char *genesis_path,
                 const uint16_t ports[2], const char *dir, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv argv = {0};
    rw_strv_add_all(&argv,
                    RW_ARGV(program, "--config=geth.toml", "--datadir", RW_GETH_DATADIR,
                            "--syncmode=full", "--nodiscover", "--maxpeers=0", "--nat=none",
                            "--ipcdisable", "--history.logs.disable", "--verbosity=2", "--http",
                            "--http.addr=127.0.0.1", "--http.api=eth,debug,testing",
                            "--authrpc.addr=127.0.0.1", "--authrpc.jwtsecret=jwt"));
    rw_strv_addf(&argv, "--http.port=%u", ports[0]);
    rw_strv_addf(&argv, "--authrpc.port=%u", ports[1]);
    if (genesis_path)
        rw_strv_addf(&argv, "--override.genesis=%s", genesis_path);
    rw_strv_addf(&argv, "--networkid=%d", RW_CHAIN_ID);
    /* geth would move the limit towards its own default, block by block. */
    rw_strv_addf(&argv, "--miner.gaslimit=%" PRIu64, RW_BLOCK_GAS_LIMIT);

    RW_AUTO_CLOSE int log = open(geth->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (log < 0)
        return rw_fail_errno(err, "create %s", geth->log_path);
    struct rw_spawn_options options = {.dir = dir, .stdout_fd = log, .stderr_fd = log};
    return rw_spawn(rw_strv_view(&argv), &options, &geth->child, err);
}

static int connect_to(const struct rw_geth *geth, uint16_t port, const char *jwt,
                      struct rw_rpc **rpc, struct rw_error *err)
{
    RW_AUTO_FREE char *url = rw_format("http://127.0.0.1:%u", port);
    if (rw_rpc_new(url, jwt, rpc, err) < 0)
        return -1;
    rw_rpc_watch(*rpc, geth->child.pidfd);

    int64_t deadline = rw_deadline(START_TIMEOUT_NS);
    enum rw_call_outcome outcome;
    while ((outcome = rw_rpc_call(*rpc, "eth_chainId", "[]", START_TIMEOUT_NS, NULL, err)) < 0) {
        if (outcome != RW_CALL_UNREACHABLE || rw_now_ns() > deadline)
            return -1;
        struct pollfd ended = {.fd = geth->child.pidfd, .events = POLLIN};
        int ready = rw_wait(&ended, 1, rw_deadline(10 * RW_MS), err);
        if (ready != 0)
            return ready < 0 ? -1 : rw_fail(err, ESRCH, "it ended before it answered");
    }
    return 0;
}

int rw_geth_start(struct rw_geth *geth, const char *program, const char *genesis_path,
                  const char *scratch_dir, struct rw_error *err)
{
    geth->log_path = rw_path_join(scratch_dir, "geth.log");
    RW_AUTO_FREE char *settings_path = rw_path_join(scratch_dir, "geth.toml");
    RW_AUTO_FREE char *jwt_path = rw_path_join(scratch_dir, "jwt");
    char jwt[65];
    rw_random_hex(jwt, 64);
    uint16_t ports[2];
    if (rw_file_write(settings_path, settings, strlen(settings), err) < 0 ||
        rw_file_write(jwt_path, jwt, strlen(jwt), err) < 0 || rw_free_ports(ports, 2, err) < 0 ||
        spawn(geth, program, genesis_path, ports, scratch_dir, err) < 0 ||
        connect_to(geth, ports[0], NULL, &geth->rpc, err) < 0 ||
        connect_to(geth, ports[1], jwt, &geth->engine, err) < 0)
        return rw_wrap(err, "starting %s", program);
    return 0;
}

void rw_geth_stop(struct rw_geth *geth)
{
    rw_rpc_free(geth->rpc);
    rw_rpc_free(geth->engine);
    rw_child_stop(&geth->child, 0);
    free(geth->log_path);
    *geth = (struct rw_geth){0};
}

void rw_geth_explain(const struct rw_geth *geth, struct rw_error *err)
{
    if (!geth->log_path || rw_cancel_check(NULL) < 0)
        return;
    RW_AUTO_FREE char *lines = rw_file_tail(geth->log_path, 5);
    if (*lines)
        rw_error_append(err, "\ngeth's last lines:\n%s", lines);
}
