/* Writes config.yaml. Without a large state it names no rollback strategy, so that any other
 * source can. */
#include "suites/generate/config.h"

#include "core/base/child.h"
#include "core/base/file.h"

/* A config's `$` references are expanded before its YAML is read, which a YAML escape gets past. */
static void add_path(struct rw_buf *out, const char *key, const char *path)
{
    rw_buf_printf(out, "%s: \"", key);
    for (const unsigned char *c = (const unsigned char *)path; *c; c++) {
        if (*c == '"' || *c == '\\')
            rw_buf_printf(out, "\\%c", *c);
        else if (*c == '$' || *c < ' ' || *c == 0x7f)
            rw_buf_printf(out, "\\x%02x", *c);
        else
            rw_buf_add_char(out, (char)*c);
    }
    rw_buf_add_text(out, "\"\n");
}

static bool is_the_geth_on_path(const char *geth)
{
    RW_AUTO_FREE char *found = rw_which("geth");
    return rw_streq(found, geth);
}

static void add_file(struct rw_buf *out, const char *key, const char *dir, const char *name)
{
    RW_AUTO_FREE char *path = rw_path_join(dir, name);
    add_path(out, key, path);
}

static void add_chain(struct rw_buf *out, const char *dir)
{
    rw_buf_add_text(out, "      source:\n"
                         "        chain:\n");
    add_file(out, "          payloads", dir, "payloads.jsonl");
    add_file(out, "          fcus", dir, "fcus.jsonl");
}

static void add_tests(struct rw_buf *out, const char *dir)
{
    rw_buf_add_text(out, "      opcode_source:\n");
    add_file(out, "        file", dir, "opcodes.json");
    add_file(out, "        targets", dir, "targets.json");
    rw_buf_add_text(out, "      source:\n"
                         "        local:\n");
    add_path(out, "          base_dir", dir);
    rw_buf_add_text(out, "          pre_run_steps: [\"pre-run/*.txt\"]\n"
                         "          steps:\n"
                         "            setup: [\"setup/*/*.txt\"]\n"
                         "            test: [\"testing/*/*.txt\"]\n");
}

/* geth would parse and hash the whole genesis at each start, so it is given none. */
static void add_datadir(struct rw_buf *out, const char *dir)
{
    rw_buf_add_text(out, "      # Under debug_setHead, geth would keep what earlier tests read.\n"
                         "      rollback_strategy: auto\n"
                         "    datadirs:\n"
                         "      geth:\n"
                         "        method: auto\n");
    add_file(out, "        source_dir", dir, "datadir");
}

void rw_generated_config_add(struct rw_buf *out, const struct rw_generated_config *config)
{
    rw_buf_add_text(out, "# Written by `rewind-bench generate`, which replaces it when run again.\n"
                         "# Put changes into a second --config file.\n"
                         "runner:\n"
                         "  container_runtime: process\n"
                         "  benchmark:\n"
                         "    results_dir: out/results\n"
                         "    tests:\n"
                         "      metadata:\n"
                         "        labels:\n"
                         "          name: generated\n");
    (config->is_chain ? add_chain : add_tests)(out, config->dir);
    rw_buf_add_text(out, "  client:\n"
                         "    config:\n");
    if (config->has_datadir) {
        add_datadir(out, config->dir);
    } else {
        rw_buf_add_text(out, "      genesis:\n");
        add_file(out, "        geth", config->dir, "genesis.json");
    }
    rw_buf_add_text(out, "  instances:\n"
                         "    - id: geth\n"
                         "      client: geth\n");
    if (!is_the_geth_on_path(config->geth))
        add_path(out, "      executable", config->geth);
}
