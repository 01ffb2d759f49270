#include "core/run/opcodes/trace.h"

#include "core/base/clock.h"
#include "core/json/scan.h"

#include <ctype.h>

enum { QUOTED_BYTES = 200 };

/* A JavaScript tracer is the only kind that several clients offer and that keeps no list of steps.
 * It asks for an opcode's name only once, since making a string costs more than counting. */
#define TRACER                                                                                     \
    "{seen: [], fault: function() {},"                                                             \
    " step: function(log) {"                                                                       \
    "  var code = log.op.toNumber(), entry = this.seen[code];"                                     \
    "  if (entry) entry.times++; else this.seen[code] = {name: log.op.toString(), times: 1};"      \
    " },"                                                                                          \
    " result: function() {"                                                                        \
    "  var sums = {};"                                                                             \
    "  this.seen.forEach(function(e) { sums[e.name] = (sums[e.name] || 0) + e.times; });"          \
    "  return sums;"                                                                               \
    " }}"

static int add_transaction(struct rw_span transaction, struct rw_tally *counts,
                           struct rw_error *err)
{
    struct rw_scan scan = rw_scan_open(rw_scan_member(transaction, "result"));
    bool is_sound = scan.is_object && !rw_scan_is_given(rw_scan_member(transaction, "error"));
    for (struct rw_span key, value; is_sound && rw_scan_next(&scan, &key, &value);) {
        RW_AUTO_FREE char *opcode = rw_scan_string(key);
        for (char *at = opcode; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        uint64_t times = 0;
        is_sound = rw_parse_u64(value, 10, &times) && times <= UINT32_MAX;
        if (is_sound)
            rw_tally_add(counts, opcode, (int64_t)times);
    }
    if (is_sound)
        return 0;
    RW_AUTO_FREE char *quoted = rw_excerpt(transaction, QUOTED_BYTES);
    return rw_fail(err, EPROTO, "a transaction's trace holds no counts: %s", quoted);
}

int rw_trace_sum(struct rw_span trace, struct rw_tally *counts, struct rw_error *err)
{
    if (rw_scan_type(trace) != '[')
        return rw_fail(err, EPROTO, "the trace is not a list of transactions");
    struct rw_span transaction;
    for (struct rw_scan list = rw_scan_open(trace); rw_scan_next(&list, NULL, &transaction);)
        if (add_transaction(transaction, counts, err) < 0)
            return -1;
    return 0;
}

int rw_trace_opcodes(struct rw_rpc *rpc, const char *block_hash, int64_t timeout_ns,
                     struct rw_tally *counts, struct rw_error *err)
{
    /* Without a timeout of its own, geth gives up on a transaction after five seconds. */
    RW_AUTO_FREE char *params =
        rw_format("[\"%s\",{\"tracer\":\"" TRACER "\",\"timeout\":\"%jdms\"}]", block_hash,
                  (intmax_t)(timeout_ns / RW_MS));
    struct rw_span trace;
    if (rw_rpc_ask(rpc, "debug_traceBlockByHash", params, timeout_ns, &trace, err) < 0)
        return -1;
    return rw_trace_sum(trace, counts, err);
}
