#include "suites/generate/genesis.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "suites/generate/state/keys.h"

#include <string.h>

enum { FLUSH_BYTES = 1 << 20 };

struct system_contract {
    const char *address;
    const char *code;
};

/* The contracts that Prague calls in every block, as their EIPs (CC0) define them. */
static const struct system_contract prague_contracts[] = {
    /* EIP-4788, beacon roots */
    {"0x000f3df6d732807ef1319fb7b8bb8522d0beac02",
     "0x3373fffffffffffffffffffffffffffffffffffffffe14604d57602036146024575f5ffd5b5f358015604957"
     "62001fff810690815414603c575f5ffd5b62001fff01545f5260205ff35b5f5ffd5b62001fff42064281555f35"
     "9062001fff015500"},
    /* EIP-2935, block hashes */
    {"0x0000f90827f1c53a10cb7a02335b175320002935",
     "0x3373fffffffffffffffffffffffffffffffffffffffe14604657602036036042575f35600143038111604257"
     "611fff81430311604257611fff9006545f5260205ff35b5f5ffd5b5f35611fff60014303065500"},
    /* EIP-7002, withdrawal requests */
    {"0x00000961ef480eb55e80d19ad83579a64c007002",
     "0x3373fffffffffffffffffffffffffffffffffffffffe1460cb5760115f54807fffffffffffffffffffffffff"
     "ffffffffffffffffffffffffffffffffffffffff146101f457600182026001905f5b5f82111560685781019083"
     "028483029004916001019190604d565b909390049250505036603814608857366101f457346101f4575f526020"
     "5ff35b34106101f457600154600101600155600354806003026004013381556001015f35815560010160203590"
     "553360601b5f5260385f601437604c5fa0600101600355005b6003546002548082038060101160df575060105b"
     "5f5b8181146101835782810160030260040181604c02815460601b815260140181600101548152602001906002"
     "0154807fffffffffffffffffffffffffffffffff00000000000000000000000000000000168252906010019060"
     "401c908160381c81600701538160301c81600601538160281c81600501538160201c81600401538160181c8160"
     "0301538160101c81600201538160081c81600101535360010160e1565b910180921461019557906002556101a0"
     "565b90505f6002555f6003555b5f54807fffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
     "ffffffff14156101cd57505f5b6001546002828201116101e25750505f6101e8565b01600290035b5f555f6001"
     "55604c025ff35b5f5ffd"},
    /* EIP-7251, consolidation requests */
    {"0x0000bbddc7ce488642fb579f8b00f3a590007251",
     "0x3373fffffffffffffffffffffffffffffffffffffffe1460d35760115f54807fffffffffffffffffffffffff"
     "ffffffffffffffffffffffffffffffffffffffff1461019a57600182026001905f5b5f82111560685781019083"
     "028483029004916001019190604d565b9093900492505050366060146088573661019a573461019a575f526020"
     "5ff35b341061019a57600154600101600155600354806004026004013381556001015f35815560010160203581"
     "5560010160403590553360601b5f5260605f60143760745fa0600101600355005b600354600254808203806002"
     "1160e7575060025b5f5b8181146101295782810160040260040181607402815460601b81526014018160010154"
     "8152602001816002015481526020019060030154905260010160e9565b910180921461013b5790600255610146"
     "565b90505f6002555f6003555b5f54807fffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
     "ffffffff141561017357505f5b6001546001828201116101885750505f61018e565b01600190035b5f555f6001"
     "556074025ff35b5f5ffd"},
};

/* Amsterdam adds these. */
static const struct system_contract amsterdam_contracts[] = {
    /* EIP-8282, builder deposits */
    {"0x0000bff46984e3725691fa540a8c7589300d8282",
     "0x3373fffffffffffffffffffffffffffffffffffffffe1461011c575f54807fffffffffffffffffffffffffff"
     "ffffffffffffffffffffffffffffffffffffff146102705760015460088111605257506058565b60089003015b"
     "601190600182026001905f5b5f821115607f57810190830284830290049160010191906064565b909390049250"
     "50503660b814609f57366102705734610270575f5260205ff35b8034106102705760383567ffffffffffffffff"
     "1680633b9aca001161027057633b9aca0002903403106102705760015460010160015560035480600602600401"
     "5f358155600101602035815560010160403581556001016060358155600101608035815560010160a035905560"
     "b85f5f3760b85fa0600101600355005b60035460025480820380604011610131575060405b5f5b8181146101d7"
     "578281016006026004018160b8028154815260200181600101548152602001816002015480825260401c67ffff"
     "ffffffffffff16816010018160381c81600701538160301c81600601538160281c81600501538160201c816004"
     "01538160181c81600301538160101c81600201538160081c816001015353602001816003015481526020018160"
     "040154815260200190600501549052600101610133565b91018092146101e957906002556101f4565b90505f60"
     "02555f6003555b36610242575f54600154817fffffffffffffffffffffffffffffffffffffffffffffffffffff"
     "ffffffffffff1461023057600882820111610238575b50505f610264565b0160089003610264565b7fffffffff"
     "ffffffffffffffffffffffffffffffffffffffffffffffffffffffff5b5f555f60015560b8025ff35b5f5ffd"},
    /* EIP-8282, builder exits */
    {"0x000064d678505ad48f8ccb093bc65613800e8282",
     "0x3373fffffffffffffffffffffffffffffffffffffffe1460e1575f54807fffffffffffffffffffffffffffff"
     "ffffffffffffffffffffffffffffffffffff146101c65760015460028111605157506057565b60029003015b60"
     "1190600182026001905f5b5f821115607e57810190830284830290049160010191906063565b90939004925050"
     "5036603014609e57366101c657346101c6575f5260205ff35b34106101c6576001546001016001556003548060"
     "03026004013381556001015f35815560010160203590553360601b5f5260305f60143760445fa0600101600355"
     "005b6003546002548082038060101160f5575060105b5f5b81811461012d578281016003026004018160440281"
     "5460601b8152601401816001015481526020019060020154905260010160f7565b910180921461013f57906002"
     "5561014a565b90505f6002555f6003555b36610198575f54600154817fffffffffffffffffffffffffffffffff"
     "ffffffffffffffffffffffffffffffff146101865760028282011161018e575b50505f6101ba565b0160029003"
     "6101ba565b7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff5b5f555f600155"
     "6044025ff35b5f5ffd"},
    /* EIP-7997, the deterministic factory */
    {"0x4e59b44847b379578588920ca78fbf26c0b4956c",
     "0x7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe03601600081602082378035"
     "828234f58015156039578182fd5b8082525050506014600cf3"},
};

struct rw_account rw_faucet(uint64_t seed)
{
    return rw_account_of(rw_derive(seed, "faucet"));
}

struct rw_genesis_account *rw_genesis_add(struct rw_genesis *genesis, struct rw_address address,
                                          uint64_t wei)
{
    struct rw_genesis_account *account = RW_APPEND(genesis->accounts, genesis->count);
    *account = (struct rw_genesis_account){.address = address, .wei = wei};
    return account;
}

static void add_contracts(struct rw_genesis *genesis, const struct system_contract contracts[],
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        RW_AUTO_BUF struct rw_buf bytes = {0};
        struct rw_address address;
        (void)rw_hex_decode(rw_span_of(contracts[i].address), &bytes);
        memcpy(address.bytes, rw_buf_text(&bytes), sizeof address.bytes);
        (void)rw_hex_decode(rw_span_of(contracts[i].code),
                            &rw_genesis_add(genesis, address, 0)->code);
    }
}

void rw_genesis_init(struct rw_genesis *genesis, const struct rw_fork *fork, uint64_t seed)
{
    *genesis = (struct rw_genesis){.fork = fork, .seed = seed};
    add_contracts(genesis, prague_contracts, RW_COUNT(prague_contracts));
    if (fork->since_amsterdam)
        add_contracts(genesis, amsterdam_contracts, RW_COUNT(amsterdam_contracts));
    rw_genesis_add(genesis, rw_faucet(seed).address, UINT64_MAX);
}

void rw_genesis_free(struct rw_genesis *genesis)
{
    for (size_t i = 0; i < genesis->count; i++)
        rw_buf_free(&genesis->accounts[i].code);
    free(genesis->accounts);
}

struct rw_genesis_account rw_genesis_account_at(const struct rw_genesis *genesis,
                                                struct rw_word origin, uint64_t index)
{
    if (index < genesis->count)
        return genesis->accounts[index];
    struct rw_word key = rw_state_key(origin, index - genesis->count);
    return (struct rw_genesis_account){.address = rw_address_of(key), .wei = rw_state_value(key)};
}

uint64_t rw_genesis_nonce(const struct rw_genesis_account *account)
{
    return account->code.length > 0;
}

void rw_genesis_config(const struct rw_genesis *genesis, struct rw_jw *w, const char *key)
{
    static const char *const from_the_start[] = {
        "homesteadBlock", "eip150Block",         "eip155Block",        "eip158Block",
        "byzantiumBlock", "constantinopleBlock", "petersburgBlock",    "istanbulBlock",
        "berlinBlock",    "londonBlock",         "mergeNetsplitBlock", "terminalTotalDifficulty",
        "shanghaiTime",   "cancunTime",
    };
    rw_jw_object(w, key);
    rw_jw_int(w, "chainId", RW_CHAIN_ID);
    for (size_t i = 0; i < RW_COUNT(from_the_start); i++)
        rw_jw_int(w, from_the_start[i], 0);
    for (const struct rw_fork *fork = rw_forks; fork <= genesis->fork; fork++) {
        RW_AUTO_FREE char *time_key = rw_format("%sTime", fork->name);
        rw_jw_int(w, time_key, 0);
    }
    rw_jw_bool(w, "terminalTotalDifficultyPassed", true);
    rw_jw_text(w, "depositContractAddress", "0x00000000219ab540356cbb839cbe05303d7705fa");
    rw_jw_object(w, "blobSchedule");
    rw_jw_reformat(w, "cancun",
                   rw_span_of("{\"target\":3,\"max\":6,\"baseFeeUpdateFraction\":3338477}"));
    for (const struct rw_fork *fork = rw_forks; fork <= genesis->fork; fork++)
        rw_jw_reformat(w, fork->name, rw_span_of(fork->blob_schedule));
    rw_jw_end_object(w);
    rw_jw_end_object(w);
}

static int flush_if_full(struct rw_jw *w, int fd, struct rw_error *err)
{
    if (w->text.length < FLUSH_BYTES)
        return 0;
    rw_progress("writing genesis.json");
    if (rw_cancel_check(err) < 0 || rw_write_all(fd, w->text.data, w->text.length, err) < 0)
        return -1;
    rw_buf_truncate(&w->text, 0);
    return 0;
}

static int write_account(struct rw_jw *w, int fd, const struct rw_genesis_account *account,
                         struct rw_word origin, struct rw_error *err)
{
    rw_jw_object(w, rw_address_show(account->address).text);
    rw_jw_hex(w, "balance", account->wei);
    if (account->code.length) {
        RW_AUTO_FREE char *code = rw_alloc(2 * account->code.length + 3, 1);
        rw_hex_encode(account->code.data, account->code.length, stpcpy(code, "0x"));
        rw_jw_hex(w, "nonce", rw_genesis_nonce(account));
        rw_jw_text(w, "code", code);
    }
    if (account->slots) {
        rw_jw_object(w, "storage");
        for (uint64_t i = 0; i < account->slots; i++) {
            struct rw_word key = rw_state_key(origin, i);
            rw_jw_hex(w, rw_word_show(key).text, rw_state_value(key));
            if (flush_if_full(w, fd, err) < 0)
                return -1;
        }
        rw_jw_end_object(w);
    }
    rw_jw_end_object(w);
    return flush_if_full(w, fd, err);
}

static int write_json(const struct rw_genesis *genesis, int fd, struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_object(&w, NULL);
    rw_genesis_config(genesis, &w, "config");
    rw_jw_text(&w, "nonce", "0x0000000000000000");
    rw_jw_hex(&w, "timestamp", RW_GENESIS_TIME);
    rw_jw_text(&w, "extraData", "0x");
    rw_jw_hex(&w, "gasLimit", RW_BLOCK_GAS_LIMIT);
    rw_jw_hex(&w, "difficulty", 0);
    rw_jw_text(&w, "mixHash", rw_word_show(rw_word_of(0)).text);
    rw_jw_text(&w, "coinbase", rw_address_show((struct rw_address){0}).text);
    rw_jw_hex(&w, "baseFeePerGas", 7);
    rw_jw_object(&w, "alloc");
    struct rw_word origin = rw_state_origin(genesis->seed);
    for (uint64_t i = 0; i < genesis->count + genesis->plain_accounts; i++) {
        struct rw_genesis_account account = rw_genesis_account_at(genesis, origin, i);
        if (write_account(&w, fd, &account, origin, err) < 0)
            return -1;
    }
    rw_jw_end_object(&w);
    rw_jw_end_object(&w);
    rw_buf_add_char(&w.text, '\n');
    return rw_write_all(fd, w.text.data, w.text.length, err);
}

int rw_genesis_write(const struct rw_genesis *genesis, const char *path, struct rw_error *err)
{
    RW_AUTO_NEW_FILE struct rw_new_file file = {0};
    if (rw_new_file_open(&file, path, err) < 0 || write_json(genesis, file.fd, err) < 0 ||
        rw_new_file_commit(&file, err) < 0)
        return rw_wrap(err, "writing the genesis");
    return 0;
}
