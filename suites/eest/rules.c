#include "suites/eest/rules.h"

#include "suites/eest/eest.h"

#include <string.h>

#define DEPOSIT_CONTRACT "0x00000000219ab540356cbb839cbe05303d7705fa"
#define TRANSITION_SUFFIX "AtTime15k"
#define TRANSITION_TIME 15000

static const struct fork {
    const char *name; /* Fixtures use this name. */
    const char *key;  /* The genesis files of geth and Besu use this key. */
    const char *eips; /* A Nethermind chainspec switches these on one by one. */
    /* Mainnet's, for a fixture that gives no schedule. */
    uint64_t blob_target, blob_max, blob_fraction;
    bool is_side_branch; /* Only other side branches build on a side branch. */
} forks[RW_FORK_COUNT] = {
    {.name = "Paris"},
    {.name = "Shanghai", .key = "shanghai", .eips = "3651 3855 3860 4895"},
    {"Cancun", "cancun", "1153 4788 4844 5656 6780", 3, 6, 3338477, false},
    {"Prague", "prague", "2537 2935 6110 7002 7251 7623 7702", 6, 9, 5007716, false},
    {"Osaka", "osaka", "7594 7823 7825 7883 7918 7934 7939 7951", 6, 9, 5007716, false},
    {"BPO1", "bpo1", "", 10, 15, 8346193, false},
    {"BPO2", "bpo2", "", 14, 21, 11684671, false},
    {.name = "BPO3", .key = "bpo3", .eips = "", .is_side_branch = true},
    {.name = "BPO4", .key = "bpo4", .eips = "", .is_side_branch = true},
    {.name = "BPO5", .key = "bpo5", .eips = "", .is_side_branch = true},
    {"Amsterdam", "amsterdam", "2780 7708 7778 7843 7928 7954 7976 7981 8024 8037 8038 8246 8282",
     14, 21, 11684671, false},
};

/* RW_FORK_COUNT for an unknown name. */
static size_t fork_named(struct rw_span name)
{
    size_t index = 0;
    while (index < RW_FORK_COUNT && !rw_span_is(name, forks[index].name))
        index++;
    return rw_span_is(name, "Merge") ? 0 : index;
}

static void read_blobs(const struct fork *fork, struct rw_span config, struct rw_fork_rule *rule)
{
    struct rw_span given = rw_scan_member(rw_scan_member(config, "blobSchedule"), fork->name);
    rule->blob_target = fork->blob_target;
    rule->blob_max = fork->blob_max;
    rule->blob_fraction = fork->blob_fraction;
    rw_eest_number(rw_scan_member(given, "target"), &rule->blob_target);
    rw_eest_number(rw_scan_member(given, "max"), &rule->blob_max);
    rw_eest_number(rw_scan_member(given, "baseFeeUpdateFraction"), &rule->blob_fraction);
}

int rw_rules_read(const char *network, struct rw_span config, struct rw_rules *rules,
                  struct rw_error *err)
{
    struct rw_span from = rw_span_of(network), to = from;
    const char *arrow = strstr(network, "To");
    if (arrow && rw_ends_with(network, TRANSITION_SUFFIX)) {
        from.length = (size_t)(arrow - network);
        to = rw_span_of(arrow + strlen("To"));
        to.length -= strlen(TRANSITION_SUFFIX);
    }
    size_t first = fork_named(from), last = fork_named(to);
    if (first > last || last == RW_FORK_COUNT)
        return rw_fail(err, ENOTSUP,
                       "the rules of the network '%s' are not known; supply the genesis files",
                       network);
    *rules = (struct rw_rules){.chain_id = 1};
    rw_eest_number(rw_scan_member(config, "chainid"), &rules->chain_id);
    for (size_t i = 0; i <= last; i++) {
        if (forks[i].is_side_branch && !forks[last].is_side_branch)
            continue;
        rules->forks[i].active = true;
        rules->forks[i].time = i > first ? TRANSITION_TIME : 0;
        read_blobs(&forks[i], config, &rules->forks[i]);
    }
    return 0;
}

bool rw_rules_have(const struct rw_rules *rules, const char *fork, uint64_t time)
{
    size_t index = fork_named(rw_span_of(fork));
    return index < RW_FORK_COUNT && rules->forks[index].active && rules->forks[index].time <= time;
}

static void write_blob_schedule(const struct rw_rules *rules, struct rw_jw *w)
{
    rw_jw_object(w, "blobSchedule");
    for (size_t i = 0; i < RW_FORK_COUNT; i++) {
        const struct rw_fork_rule *rule = &rules->forks[i];
        if (!rule->blob_max)
            continue;
        rw_jw_object(w, forks[i].key);
        rw_jw_uint(w, "target", rule->blob_target);
        rw_jw_uint(w, "max", rule->blob_max);
        rw_jw_uint(w, "baseFeeUpdateFraction", rule->blob_fraction);
        rw_jw_end_object(w);
    }
    rw_jw_end_object(w);
}

/* What geth's and Besu's `config` have in common. */
static void write_config(const struct rw_rules *rules, struct rw_jw *w)
{
    static const char *const old_forks[] = {
        "homesteadBlock",   "eip150Block",         "eip155Block",     "eip158Block",
        "byzantiumBlock",   "constantinopleBlock", "petersburgBlock", "istanbulBlock",
        "muirGlacierBlock", "berlinBlock",         "londonBlock",     "mergeNetsplitBlock"};
    rw_jw_uint(w, "chainId", rules->chain_id);
    for (size_t i = 0; i < RW_COUNT(old_forks); i++)
        rw_jw_uint(w, old_forks[i], 0);
    rw_jw_uint(w, "terminalTotalDifficulty", 0);
    for (size_t i = 1; i < RW_FORK_COUNT; i++) {
        RW_AUTO_FREE char *key = rw_format("%sTime", forks[i].key);
        if (rules->forks[i].active)
            rw_jw_uint(w, key, rules->forks[i].time);
    }
    if (rw_rules_have(rules, "Cancun", UINT64_MAX))
        write_blob_schedule(rules, w);
    rw_jw_text(w, "depositContractAddress", DEPOSIT_CONTRACT);
}

void rw_rules_write_geth(const struct rw_rules *rules, struct rw_jw *w)
{
    rw_jw_object(w, "config");
    write_config(rules, w);
    rw_jw_bool(w, "terminalTotalDifficultyPassed", true);
    rw_jw_end_object(w);
}

void rw_rules_write_besu(const struct rw_rules *rules, struct rw_jw *w)
{
    rw_jw_object(w, "config");
    write_config(rules, w);
    rw_jw_reformat(w, "ethash", rw_span_of("{}"));
    rw_jw_text(w, "withdrawalRequestContractAddress", "0x00000961ef480eb55e80d19ad83579a64c007002");
    rw_jw_text(w, "consolidationRequestContractAddress",
               "0x0000bbddc7ce488642fb579f8b00f3a590007251");
    rw_jw_end_object(w);
}

static void write_eips(struct rw_jw *w, const char *eips, const char *suffix, uint64_t when)
{
    RW_AUTO_STRV struct rw_strv numbers = {0};
    rw_strv_split(&numbers, eips, ' ');
    for (size_t i = 0; i < numbers.count; i++) {
        RW_AUTO_FREE char *key = rw_format("eip%s%s", numbers.items[i], suffix);
        rw_jw_hex(w, key, when);
    }
}

/* A list with one entry for each time, that of the latest fork. */
static void write_blob_times(const struct rw_rules *rules, struct rw_jw *w)
{
    rw_jw_array(w, "blobSchedule");
    for (size_t i = 0; i < RW_FORK_COUNT; i++) {
        const struct rw_fork_rule *rule = &rules->forks[i];
        bool in_force = rule->blob_max != 0;
        for (size_t later = i + 1; later < RW_FORK_COUNT; later++)
            in_force &= !rules->forks[later].blob_max || rules->forks[later].time != rule->time;
        if (!in_force)
            continue;
        rw_jw_object(w, NULL);
        rw_jw_hex(w, "timestamp", rule->time);
        rw_jw_uint(w, "target", rule->blob_target);
        rw_jw_uint(w, "max", rule->blob_max);
        rw_jw_hex(w, "baseFeeUpdateFraction", rule->blob_fraction);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
}

void rw_rules_write_nethermind(const struct rw_rules *rules, struct rw_jw *w)
{
    rw_jw_text(w, "name", "EEST");
    rw_jw_reformat(w, "engine", rw_span_of("{\"Ethash\":{}}"));
    rw_jw_object(w, "params");
    rw_jw_hex(w, "chainID", rules->chain_id);
    rw_jw_hex(w, "networkID", rules->chain_id);
    rw_jw_hex(w, "accountStartNonce", 0);
    rw_jw_hex(w, "gasLimitBoundDivisor", 1024);
    rw_jw_hex(w, "minGasLimit", 5000);
    rw_jw_hex(w, "maximumExtraDataSize", 32);
    rw_jw_hex(w, "maxCodeSize", 24576);
    rw_jw_hex(w, "maxCodeSizeTransition", 0);
    write_eips(w,
               "140 145 150 152 155 160 161abc 161d 211 214 658 1014 1052 1108 1283 1283Disable "
               "1344 1559 1884 2028 2200 2565 2929 2930 3198 3529 3541",
               "Transition", 0);
    rw_jw_hex(w, "terminalTotalDifficulty", 0);
    rw_jw_hex(w, "MergeForkIdTransition", 0);
    for (size_t i = 1; i < RW_FORK_COUNT; i++)
        if (rules->forks[i].active)
            write_eips(w, forks[i].eips, "TransitionTimestamp", rules->forks[i].time);
    if (rw_rules_have(rules, "Cancun", UINT64_MAX))
        write_blob_times(rules, w);
    rw_jw_text(w, "depositContractAddress", DEPOSIT_CONTRACT);
    rw_jw_end_object(w);
}
