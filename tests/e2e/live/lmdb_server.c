/* Just enough of a client, on real LMDB. All its state, the head included, is in the database, and
 * its state root is a digest of every record.
 *
 * With WRITEMAP in its environment it writes through the shared mapping, as MDBX does for reth and
 * Erigon. With LEAVE_CHILD, each block after the first leaves a child process behind.
 * MAP_BYTES sets the size of the mapping, and FILL_BYTES fills that much of its unused end with
 * data. With GROW set to "file" or "map", each block after the first extends the file, or the
 * mapping too. */
#include <arpa/inet.h>
#include <lmdb.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define VALID "{\"status\":\"VALID\"}"

enum { RECORDS = 8000, TEXT_BYTES = 512, GROWTH_BYTES = 256 << 20 };

struct head {
    unsigned number;
    char hash[68];
};

static MDB_env *env;
static size_t map_bytes;
static int file;
static MDB_dbi table;
static MDB_val head_key = {4, "head"};

static void must(int status)
{
    if (status) {
        (void)fprintf(stderr, "%s\n", mdb_strerror(status));
        exit(1);
    }
}

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static void fill(size_t bytes)
{
    static char filler[1 << 20];
    memset(filler, 1, sizeof filler);
    for (size_t done = sizeof filler; done <= bytes; done += sizeof filler)
        must(pwrite(file, filler, sizeof filler, (off_t)(map_bytes - done)) != sizeof filler);
}

static void grow(void)
{
    if (strcmp(setting("GROW", ""), "file") == 0)
        must(ftruncate(file, (off_t)(map_bytes += GROWTH_BYTES)));
    if (strcmp(setting("GROW", ""), "map") == 0)
        must(mdb_env_set_mapsize(env, map_bytes += GROWTH_BYTES));
}

static struct head read_head(MDB_txn *txn)
{
    struct head head = {.hash =
                            "0x1111111111111111111111111111111111111111111111111111111111111111"};
    MDB_val value;
    if (mdb_get(txn, table, &head_key, &value) == 0)
        memcpy(&head, value.mv_data, sizeof head);
    return head;
}

static void execute(const char *hash)
{
    MDB_txn *txn;
    must(mdb_txn_begin(env, NULL, 0, &txn));
    struct head head = read_head(txn);
    unsigned seed = (unsigned)strtoul(hash + 58, NULL, 16); /* its last eight digits */
    for (int i = 0; i < (head.number ? 100 : 2 * RECORDS); i++) {
        char record[1500];
        int key = rand_r(&seed) % RECORDS;
        memset(record, rand_r(&seed), sizeof record);
        must(mdb_put(txn, table, &(MDB_val){sizeof key, &key}, &(MDB_val){sizeof record, record},
                     0));
    }
    if (head.number++ && getenv("LEAVE_CHILD") && fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close_range(0, ~0U, 0);
        pause();
    }
    memcpy(head.hash, hash, 66);
    must(mdb_put(txn, table, &head_key, &(MDB_val){sizeof head, &head}, 0));
    must(mdb_txn_commit(txn));
    if (head.number > 1)
        grow();
}

static const char *describe_head(char text[TEXT_BYTES])
{
    MDB_txn *txn;
    MDB_cursor *cursor;
    must(mdb_txn_begin(env, NULL, MDB_RDONLY, &txn));
    must(mdb_cursor_open(txn, table, &cursor));
    unsigned long digest = 0;
    for (MDB_val key, value; mdb_cursor_get(cursor, &key, &value, MDB_NEXT) == 0;)
        for (size_t i = 0; i < value.mv_size; i++)
            digest = digest * 31 + ((unsigned char *)value.mv_data)[i];
    struct head head = read_head(txn);
    (void)snprintf(text, TEXT_BYTES,
                   "{\"number\":\"0x%x\",\"hash\":\"%s\",\"stateRoot\":\"0x%064lx\"}", head.number,
                   head.hash, digest);
    mdb_cursor_close(cursor);
    mdb_txn_abort(txn);
    return text;
}

static const char *after(const char *text, const char *label)
{
    const char *found = strcasestr(text, label);
    return found ? found + strlen(label) : "";
}

static const char *answer(const char *request, char text[TEXT_BYTES])
{
    if (strstr(request, "engine_newPayload")) {
        execute(after(request, "\"blockHash\":\""));
        return VALID;
    }
    if (strstr(request, "engine_forkchoice"))
        return "{\"payloadStatus\":" VALID "}";
    if (strstr(request, "eth_getBlockByNumber"))
        return describe_head(text);
    return strstr(request, "eth_getBlockByHash") ? "null" : "\"0x1\"";
}

static void serve(int connection)
{
    char request[8192] = "";
    size_t size = 0;
    while (!size || request[size - 1] != '}') {
        ssize_t got = read(connection, request + size, sizeof request - 1 - size);
        if (got <= 0)
            return;
        size += (size_t)got;
    }
    char text[TEXT_BYTES];
    char body[2 * TEXT_BYTES];
    int length = snprintf(body, sizeof body, "{\"id\":%ld,\"result\":%s}",
                          strtol(after(request, "\"id\":"), NULL, 10), answer(request, text));
    dprintf(connection, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s",
            length, body);
}

static struct pollfd listen_on(const char *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtol(port, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    must(bind(fd, (struct sockaddr *)&address, sizeof address) || listen(fd, 8));
    return (struct pollfd){.fd = fd, .events = POLLIN};
}

int main(int argc, char **argv)
{
    MDB_txn *txn;
    must(argc < 4);
    must(mdb_env_create(&env));
    map_bytes = strtoull(setting("MAP_BYTES", "268435456"), NULL, 10);
    must(mdb_env_set_mapsize(env, map_bytes));
    must(mdb_env_open(env, argv[1], getenv("WRITEMAP") ? MDB_WRITEMAP : 0, 0600));
    must(mdb_env_get_fd(env, &file));
    fill(strtoull(setting("FILL_BYTES", "0"), NULL, 10));
    must(mdb_txn_begin(env, NULL, 0, &txn));
    must(mdb_dbi_open(txn, NULL, 0, &table));
    must(mdb_txn_commit(txn));

    struct pollfd ports[] = {listen_on(argv[2]), listen_on(argv[3])};
    while (poll(ports, 2, -1) != 0) {
        for (size_t i = 0; i < 2; i++) {
            if (!(ports[i].revents & POLLIN))
                continue;
            int connection = accept(ports[i].fd, NULL, NULL);
            serve(connection);
            close(connection);
        }
    }
}
