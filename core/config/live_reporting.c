#include "core/config/live_reporting.h"

#include "core/config/yaml/decode.h"

#include <ctype.h>
#include <string.h>

#define DEFAULT_JITTER 0.2

/* clang-format off */
#define RW_TARGET struct rw_plan_live_reporting
const struct rw_option rw_live_reporting_keys[] = {
    RW_KEY("enabled", BOOL, enabled, "Post each run's status while it goes on.",
           .fallback = "false"),
    RW_KEY("endpoint", TEXT, server.endpoint, "The server's base URL."),
    RW_KEY("token", TEXT, server.token, "The server's ingest token.", .flags = RW_OPT_SECRET),
    RW_KEY("discovery_path", TEXT, server.discovery_path,
           "The path under which the server will find the run's results."),
    RW_KEY("interval", DURATION, interval_ns, "The pause between two reports.", .fallback = "1m",
           .flags = RW_OPT_POSITIVE),
    RW_GROUP("jitter_fraction", TEXT, "Each pause varies at random by up to this share of it. 0 "
             "stands for the default of 0.2, and a negative number for none.",
             .flags = RW_OPT_NO_FIELD),
    RW_KEY("timeout", DURATION, server.timeout_ns, "The limit for one report.", .fallback = "10s",
           .flags = RW_OPT_POSITIVE),
    RW_GROUP("logs_enabled", BOOL, "Has no effect, since the log is not streamed.",
             .flags = RW_OPT_NO_FIELD),
    RW_GROUP("logs_interval", DURATION, "Has no effect either.", .flags = RW_OPT_NO_FIELD),
    {0},
};
/* clang-format on */

static int read_jitter(const struct rw_node *node, double *jitter, struct rw_error *err)
{
    *jitter = DEFAULT_JITTER;
    if (rw_node_is_unset(node))
        return 0;
    char *end = NULL;
    double value = strtod(node->text, &end);
    if (*end || !(value <= 1))
        return rw_node_fail(node, err, "'%s' is not a number of at most 1, such as 0.2",
                            node->text);
    if (value != 0)
        *jitter = RW_MAX(value, 0);
    return 0;
}

static bool has_control_character(const char *text)
{
    while (*text && !iscntrl((unsigned char)*text))
        text++;
    return *text;
}

int rw_finish_live_reporting(struct rw_plan_live_reporting *live, const struct rw_node *node,
                             struct rw_error *err)
{
    if (!live->enabled)
        return 0;
    if (read_jitter(rw_node_get(node, "jitter_fraction"), &live->jitter, err) < 0)
        return -1;
    /* A fork of a repository has its configs and not its secrets, and should still get results. */
    for (const char *const *key = RW_ARGV("endpoint", "token", "discovery_path"); *key; key++) {
        if (rw_node_text(node, *key))
            continue;
        rw_node_warn(node, "'%s' is not set, so no live report is sent", *key);
        live->enabled = false;
        return 0;
    }
    if (!rw_is_url(live->server.endpoint) || strpbrk(live->server.endpoint, "?# "))
        return rw_node_fail(rw_node_get(node, "endpoint"), err,
                            "must be a base URL, such as https://api.example.com");
    if (has_control_character(live->server.token))
        return rw_node_fail(rw_node_get(node, "token"), err,
                            "holds a line end or another control character");
    if (rw_decode_flag(node, "logs_enabled"))
        rw_node_warn(rw_node_get(node, "logs_enabled"),
                     "the status is reported, but the log is not streamed");
    return 0;
}
