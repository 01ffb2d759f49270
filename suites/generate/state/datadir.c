/* The keys are those of geth's path scheme, which keeps the state twice: flat, and as trie nodes.
 */
#include "suites/generate/state/datadir.h"

#include "core/base/child.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "suites/generate/rlp.h"
#include "suites/generate/state/hash_order.h"
#include "suites/generate/state/keys.h"
#include "suites/generate/state/trie.h"

#include <stdio.h>
#include <string.h>

/* In a header, the list's prefix, two hashes, the coinbase and a prefix precede the state root. */
enum { STATE_ROOT_AT = 3 + 33 + 33 + 21 + 1 };

#define LITERAL(text) ((struct rw_span){text, sizeof(text) - 1})
#define BYTES_OF(value) ((struct rw_span){(const char *)(value).bytes, sizeof(value).bytes})
#define NOTHING LITERAL("")
#define BLOCK_0 "\0\0\0\0\0\0\0\0"

/* Each file's keys are nearly in order, which spares the database most of its compactions. */
enum dump { NODES, FLAT, DUMP_COUNT };

struct writer {
    const struct rw_genesis *genesis;
    struct rw_word origin, empty_root, empty_code;
    struct rw_word *storage_roots; /* Each of the genesis's listed accounts has one. */
    FILE *dumps[DUMP_COUNT];
    struct rw_trie trie;
    struct rw_span owner; /* This is the hash of the trie's account, or empty for the main trie. */
    struct rw_buf key, entry, fields, value;
};

/* A failure to write shows when the file is closed. */
static void put(struct writer *w, enum dump dump, struct rw_span prefix, struct rw_span middle,
                struct rw_span end, struct rw_span value)
{
    rw_buf_truncate(&w->key, 0);
    rw_buf_add(&w->key, prefix.data, prefix.length);
    rw_buf_add(&w->key, middle.data, middle.length);
    rw_buf_add(&w->key, end.data, end.length);
    rw_buf_truncate(&w->entry, 0);
    rw_rlp_bytes(&w->entry, "", 0); /* This is the number 0, which means "add". */
    rw_rlp_bytes(&w->entry, w->key.data, w->key.length);
    rw_rlp_bytes(&w->entry, value.data, value.length);
    (void)fwrite(w->entry.data, 1, w->entry.length, w->dumps[dump]);
}

static void put_node(void *context, struct rw_span path, struct rw_span node)
{
    struct writer *w = context;
    put(w, NODES, w->owner.length ? LITERAL("O") : LITERAL("A"), w->owner, path, node);
}

static struct rw_word hash_slot(void *context, uint64_t index)
{
    const struct writer *w = context;
    struct rw_word key = rw_state_key(w->origin, index);
    return rw_keccak(key.bytes, sizeof key.bytes);
}

static void put_slot(void *context, uint64_t index, struct rw_word hash)
{
    struct writer *w = context;
    rw_buf_truncate(&w->value, 0);
    rw_rlp_number(&w->value, rw_state_value(rw_state_key(w->origin, index)));
    put(w, FLAT, LITERAL("o"), w->owner, BYTES_OF(hash), rw_span_of_buf(&w->value));
    rw_trie_add(&w->trie, hash, rw_span_of_buf(&w->value));
}

static struct rw_word hash_account(void *context, uint64_t index)
{
    const struct writer *w = context;
    struct rw_address address = rw_genesis_account_at(w->genesis, w->origin, index).address;
    return rw_keccak(address.bytes, sizeof address.bytes);
}

static struct rw_span encode_account(struct writer *w, const struct rw_genesis_account *account,
                                     struct rw_span root, struct rw_span code_hash)
{
    rw_buf_truncate(&w->fields, 0);
    rw_rlp_number(&w->fields, rw_genesis_nonce(account));
    rw_rlp_number(&w->fields, account->wei);
    rw_rlp_bytes(&w->fields, root.data, root.length);
    rw_rlp_bytes(&w->fields, code_hash.data, code_hash.length);
    rw_buf_truncate(&w->value, 0);
    rw_rlp_list(&w->value, &w->fields);
    return rw_span_of_buf(&w->value);
}

static void put_account(void *context, uint64_t index, struct rw_word hash)
{
    struct writer *w = context;
    struct rw_genesis_account account = rw_genesis_account_at(w->genesis, w->origin, index);
    bool has_code = account.code.length > 0;
    struct rw_word root = account.slots ? w->storage_roots[index] : w->empty_root;
    struct rw_word code =
        has_code ? rw_keccak(account.code.data, account.code.length) : w->empty_code;
    rw_trie_add(&w->trie, hash, encode_account(w, &account, BYTES_OF(root), BYTES_OF(code)));
    /* The flat form leaves out the hashes of nothing. */
    put(w, FLAT, LITERAL("a"), BYTES_OF(hash), NOTHING,
        encode_account(w, &account, account.slots ? BYTES_OF(root) : NOTHING,
                       has_code ? BYTES_OF(code) : NOTHING));
}

static int put_trie(struct writer *w, const struct rw_hash_order *order, struct rw_span owner,
                    const char *work_dir, struct rw_word *root, struct rw_error *err)
{
    w->owner = owner;
    w->trie = (struct rw_trie){.store = put_node, .context = w};
    int result = rw_visit_in_hash_order(order, work_dir, err);
    *root = rw_trie_finish(&w->trie);
    w->owner = NOTHING;
    return result;
}

static int put_state(struct writer *w, const char *work_dir, struct rw_word *root,
                     struct rw_error *err)
{
    const struct rw_genesis *genesis = w->genesis;
    for (size_t i = 0; i < genesis->count; i++) {
        struct rw_word owner = hash_account(w, i);
        struct rw_hash_order slots = {"slots", genesis->accounts[i].slots, hash_slot, put_slot, w};
        if (slots.count &&
            put_trie(w, &slots, BYTES_OF(owner), work_dir, &w->storage_roots[i], err) < 0)
            return -1;
    }
    struct rw_hash_order accounts = {"accounts", genesis->count + genesis->plain_accounts,
                                     hash_account, put_account, w};
    if (put_trie(w, &accounts, NOTHING, work_dir, root, err) < 0)
        return -1;
    for (size_t i = 0; i < genesis->count; i++) {
        struct rw_span code = rw_span_of_buf(&genesis->accounts[i].code);
        struct rw_word hash = rw_keccak(code.data, code.length);
        if (code.length)
            put(w, FLAT, LITERAL("c"), BYTES_OF(hash), NOTHING, code);
    }
    put(w, FLAT, LITERAL("SnapshotRoot"), NOTHING, NOTHING, BYTES_OF(*root));
    /* This says that the flat state is complete. */
    put(w, FLAT, LITERAL("SnapshotGenerator"), NOTHING, NOTHING,
        LITERAL("\xc6\x80\x01\x80\x80\x80\x80"));
    return 0;
}

static void put_block(struct writer *w, struct rw_span other_header, struct rw_word root)
{
    RW_AUTO_BUF struct rw_buf header = {0};
    rw_buf_add(&header, other_header.data, other_header.length);
    memcpy(header.data + STATE_ROOT_AT, root.bytes, sizeof root.bytes);
    struct rw_word block = rw_keccak(header.data, header.length);
    struct rw_span hash = BYTES_OF(block);
    put(w, FLAT, LITERAL("h" BLOCK_0), hash, NOTHING, rw_span_of_buf(&header));
    put(w, FLAT, LITERAL("h" BLOCK_0 "n"), NOTHING, NOTHING, hash);
    put(w, FLAT, LITERAL("H"), hash, NOTHING, LITERAL(BLOCK_0));
    /* The block has no transactions, uncles, withdrawals or receipts. */
    put(w, FLAT, LITERAL("b" BLOCK_0), hash, NOTHING, LITERAL("\xc3\xc0\xc0\xc0"));
    put(w, FLAT, LITERAL("r" BLOCK_0), hash, NOTHING, LITERAL("\xc0"));
    put(w, FLAT, LITERAL("LastHeader"), NOTHING, NOTHING, hash);
    put(w, FLAT, LITERAL("LastBlock"), NOTHING, NOTHING, hash);
    put(w, FLAT, LITERAL("LastFast"), NOTHING, NOTHING, hash);
    RW_AUTO_JW struct rw_jw config = {.compact = true};
    rw_genesis_config(w->genesis, &config, NULL);
    put(w, FLAT, LITERAL("ethereum-config-"), hash, NOTHING, rw_span_of_buf(&config.text));
}

static int open_dump(const char *path, FILE **file, struct rw_error *err)
{
    /* The list holds a magic word, the version 0, no kind and no time. */
    static const char heading[] = "\xce\x8a"
                                  "gethdbdump\x80\x80\x80";
    *file = fopen(path, "we");
    if (!*file || fputs(heading, *file) < 0)
        return rw_fail_errno(err, "create %s", path);
    return 0;
}

static int write_dumps(const struct rw_genesis *genesis, struct rw_span header,
                       const char *const paths[], const char *work_dir, struct rw_error *err)
{
    RW_AUTO_FREE struct rw_word *storage_roots = rw_alloc(genesis->count, sizeof *storage_roots);
    struct writer w = {.genesis = genesis,
                       .origin = rw_state_origin(genesis->seed),
                       .empty_root = rw_keccak("\x80", 1),
                       .empty_code = rw_keccak("", 0),
                       .storage_roots = storage_roots};
    struct rw_word root;
    bool failed = open_dump(paths[NODES], &w.dumps[NODES], err) < 0 ||
                  open_dump(paths[FLAT], &w.dumps[FLAT], err) < 0 ||
                  put_state(&w, work_dir, &root, err) < 0;
    if (!failed)
        put_block(&w, header, root);
    for (size_t i = 0; i < DUMP_COUNT && w.dumps[i]; i++) {
        bool lost = ferror(w.dumps[i]);
        if ((fclose(w.dumps[i]) != 0 || lost) && !failed) {
            rw_error_set_errno(err, "write %s", paths[i]);
            failed = true;
        }
    }
    rw_buf_free(&w.key);
    rw_buf_free(&w.entry);
    rw_buf_free(&w.fields);
    rw_buf_free(&w.value);
    return failed ? -1 : 0;
}

/* `operand` may be NULL. */
static int run_db_command(const char *geth, const char *datadir, const char *command,
                          const char *operand, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf ignored = {0};
    return rw_exec(RW_ARGV(geth, "--verbosity=1", "--datadir", datadir, "db", command, operand),
                   &(struct rw_exec_options){.output = &ignored, .cancellable = true}, err);
}

int rw_geth_datadir_make(const struct rw_genesis *genesis, struct rw_span header, const char *geth,
                         const char *datadir, const char *work_dir, struct rw_error *err)
{
    if (header.length < STATE_ROOT_AT + sizeof(struct rw_word))
        return rw_fail(err, EPROTO, "geth's genesis header has only %zu bytes", header.length);
    RW_AUTO_FREE char *nodes = rw_path_join(work_dir, "nodes.rlp");
    RW_AUTO_FREE char *flat = rw_path_join(work_dir, "flat.rlp");
    const char *const paths[DUMP_COUNT] = {[NODES] = nodes, [FLAT] = flat};
    if (write_dumps(genesis, header, paths, work_dir, err) < 0)
        return -1;
    rw_progress_end();
    rw_info("loading the state into geth's database");
    for (size_t i = 0; i < DUMP_COUNT; i++)
        if (run_db_command(geth, datadir, "import", paths[i], err) < 0 ||
            rw_remove_tree(paths[i], err) < 0)
            return -1;
    /* Otherwise geth would compact it in every run, beside the tests. */
    return run_db_command(geth, datadir, "compact", NULL, err);
}
