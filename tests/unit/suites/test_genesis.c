#include "tests/unit/suites/harness.h"

#define PAYLOADS                                                                                   \
    "'engineNewPayloads':[{'newPayloadVersion':'1','forkchoiceUpdatedVersion':'1','params':[{}]}]"
#define PRE                                                                                        \
    "'pre':{'0xaa':{'nonce':'0x01','balance':'0x00','code':'0x00ff','storage':{'0x02':'0x03'}}}"

static void open_tree(const char *genesis_dir)
{
    assert_ok(open_suite((struct suite_keys){
        .kind = &rw_eest_source,
        .eest = {.fixtures.dir = scratch_path("tree"), .genesis.dir = genesis_dir}}));
}

static void open_group(const char *network, const char *genesis_dir)
{
    scratch_write("tree/a.json",
                  json("{'t':{'_info':{'fixture-format':'blockchain_test_engine_x'}," PAYLOADS
                       ",'config':{'chainid':'0x2a',"
                       "'blobSchedule':{'Prague':{'target':'0x07','max':'0x08','"
                       "baseFeeUpdateFraction':'0x10'}}}}}"));
    scratch_write("tree/pre_alloc/0x1.json",
                  json(text_of("{'testIds':['t'],'network':'%s'," PRE
                               ",'environment':{'currentCoinbase':'0x0b',"
                               "'currentGasLimit':'0x0100','currentBaseFee':'0x09'}}",
                               network)));
    open_tree(genesis_dir);
}

static const char *genesis(const char *form)
{
    RW_AUTO_FREE char *path = NULL;
    assert_ok(rw_suite_genesis(suite, suite->groups, text_of("%s/genesis.json", form), form, &path,
                               &err));
    return scratch_read(path);
}

/* One value of the genesis, as JSON with ' for ". */
static void assert_value(const char *form, const char *dotted_path, const char *expected)
{
    RW_AUTO_JSON cJSON *tree = NULL;
    assert_ok(rw_json_parse(rw_span_of(genesis(form)), &tree, &err));
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_jw_tree(&w, NULL, rw_json_at(tree, dotted_path));
    cr_assert_str_eq(w.text.data, json(expected), "%s of %s is %s", dotted_path, form, w.text.data);
}

static const char *account(void)
{
    return text_of(
        "{'balance':'0x0','nonce':'0x1','code':'0x00ff','storage':{'0x%064x':'0x%064x'}}", 2, 3);
}

Test(genesis, is_derived_for_geth_and_besu)
{
    open_group("Prague", NULL);
    for (const char *const *form = RW_ARGV("geth", "besu"); *form; form++) {
        assert_value(*form, "config.chainId", "42");
        assert_value(*form, "config.pragueTime", "0");
        assert_value(*form, "config.osakaTime", "null");
        assert_value(*form, "config.blobSchedule",
                     "{'cancun':{'target':3,'max':6,'baseFeeUpdateFraction':3338477},"
                     "'prague':{'target':7,'max':8,'baseFeeUpdateFraction':16}}");
        assert_value(*form, "coinbase", text_of("'0x%040x'", 11));
        assert_value(*form, "gasLimit", "'0x100'");
        assert_value(*form, "baseFeePerGas", "'0x9'");
        assert_value(*form, "extraData", "'0x00'");
        assert_value(*form, "alloc.0xaa", account());
    }
    assert_value("besu", "config.ethash", "{}");
}

Test(genesis, is_derived_for_nethermind_across_a_transition)
{
    open_group("PragueToOsakaAtTime15k", NULL);
    assert_value("nethermind", "params.chainID", "'0x2a'");
    assert_value("nethermind", "params.eip161dTransition", "'0x0'");
    assert_value("nethermind", "params.eip7702TransitionTimestamp", "'0x0'");
    assert_value("nethermind", "params.eip7939TransitionTimestamp", "'0x3a98'");
    assert_value("nethermind", "params.blobSchedule",
                 "[{'timestamp':'0x0','target':7,'max':8,'baseFeeUpdateFraction':'0x10'},"
                 "{'timestamp':'0x3a98','target':6,'max':9,'baseFeeUpdateFraction':'0x4c6964'}]");
    assert_value("nethermind", "genesis.seal.ethereum.nonce", "'0x0000000000000000'");
    assert_value("nethermind", "genesis.author", text_of("'0x%040x'", 11));
    assert_value("nethermind", "accounts.0xaa", account());
}

Test(genesis, for_nethermind_lists_each_eip_of_amsterdam)
{
    open_group("BPO2ToAmsterdamAtTime15k", NULL);
    for (const char *const *eip = RW_ARGV("2780", "7708", "7778", "7843", "7928", "7954", "7976",
                                          "7981", "8024", "8037", "8038", "8246", "8282");
         *eip; eip++)
        assert_value("nethermind", text_of("params.eip%sTransitionTimestamp", *eip), "'0x3a98'");
}

Test(genesis, from_the_tree_beats_a_derived_one)
{
    scratch_write("given/genesis/0x1/besu/genesis.json", "given");
    open_group("Cancun", scratch_path("given"));
    cr_assert_str_eq(genesis("besu"), "given");
    assert_value("geth", "config.cancunTime", "0");
}

Test(genesis, is_not_guessed_for_an_unknown_fork)
{
    open_group("Atlantis", NULL);
    char *path = NULL;
    assert_fails_with(rw_suite_genesis(suite, suite->groups, "a/b", "geth", &path, &err),
                      "'Atlantis' are not known");
}

Test(genesis, is_not_derived_from_a_file_that_is_cut_anywhere)
{
    open_group("Prague", NULL);
    const char *whole = scratch_read(suite->groups->alloc_path);
    for (size_t length = 0; length < strlen(whole); length++) {
        char *path = NULL;
        save("tree/pre_alloc/0x1.json", (struct rw_span){whole, length});
        assert_fails_with(rw_suite_genesis(suite, suite->groups, "a/b", "geth", &path, &err),
                          "group 0x1");
    }
}

Test(genesis, of_plain_fixtures_is_shared_where_it_is_the_same)
{
    const char *const networks[] = {"Paris", "Shanghai", "Paris"};
    for (size_t i = 0; i < RW_COUNT(networks); i++)
        scratch_write(
            text_of("tree/%zu.json", i),
            json(text_of("{'t%zu':{'_info':{'fixture_format':'blockchain_test_engine'},'network':'%"
                         "s'," PAYLOADS "," PRE
                         ",'genesisBlockHeader':{'gasLimit':'0x05','extraData':'0x0001'}}}",
                         i / 2, networks[i])));
    open_tree(NULL);
    cr_assert(suite->test_count == 3 && suite->group_count == 2);
    for (const char *const *name = RW_ARGV("t0 (0.json):t", "t0 (1.json):t", "t1:t"); *name; name++)
        assert_has(outline(), *name);
    assert_value("geth", "extraData", "'0x0001'");
    assert_value("geth", "excessBlobGas", "null");
    assert_value("geth", "alloc.0xaa", account());
}
