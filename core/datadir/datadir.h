/* A client gets a disposable data directory, with a baseline to put it back to.
 *
 *   resolve, prepare, { commit | rollback | baseline | write_back | check }..., release
 *
 * The source is never changed, except by `direct` and by a promotion. All that outlives the
 * process is recorded in the undo journal first. */
#pragma once

#include "core/base/options.h"
#include "core/base/status.h"
#include "core/host/undo/journal.h"

/* This is the config's `datadir` section. The source and the method are NULL where it has none. */
struct rw_datadir_config {
    const char *source_dir, *method, *container_dir;
    bool promote_post_pre_runs;
};
extern const struct rw_option rw_datadir_keys[];

/* A rollback strategy and a runtime ask these things of the method. */
struct rw_datadir_needs {
    bool resets_disk;    /* The strategy rolls the directory back. */
    bool checkpoints;    /* CRIU must find the client's files again. */
    bool reads_baseline; /* The strategy commits under a living client, and reads the baseline. */
    bool in_container;   /* The directory is mounted into a container. */
};

struct rw_datadir_spec {
    const char *method;     /* This is one of rw_datadir_methods() or "auto". NULL means "copy". */
    const char *source_dir; /* NULL asks for a fresh empty directory, whatever the method. */
    const char *tmp_dir;    /* Copies and mount points go here. NULL means the system's. */
    const char *label;      /* The names of copies and mount points hold this text, if it is set. */
    struct rw_datadir_needs needs;
    bool plain_copy; /* `copy` takes no reflinks, so that methods can be compared. */
    /* rw_datadir_resolve gives the reason alone, and looks for no other method. */
    bool bare_refusal;
};

struct rw_resolved_method {
    const char *method; /* This is never "auto". It is static, like `bias`. */
    const char *bias;   /* This says how the method bends a measurement, or is NULL. */
    /* This is false for `schelk` and `direct`: a commit does nothing, so a rollback returns to the
     * state before the pre-run steps unless that was promoted, and they must run again. */
    bool commits;
    char why[256]; /* This says why `auto` took the method, and is empty otherwise. */
};

struct rw_datadir;

/* Returns the methods' names, without "auto", in a list that ends in NULL. */
const char *const *rw_datadir_methods(void);
/* A method claims what no other client can have at the same time. */
enum rw_datadir_claim {
    RW_CLAIMS_NOTHING,
    RW_CLAIMS_SOURCE,      /* The client works in the source, and its changes stay. */
    RW_CLAIMS_HOST_VOLUME, /* The source is on the host's one volume, which a rollback unmounts. */
};
/* Other rooms ask a method for these traits, and never test its name. */
struct rw_datadir_traits {
    enum rw_datadir_claim claim;
    bool evades_throttles;  /* It is not the client's process that reads and writes the disk. */
    bool is_overlay;        /* The client reads the source's disk, and writes to that of tmp_dir. */
    bool copies_to_tmp_dir; /* The client reads and writes the disk of tmp_dir. */
    bool promotes;          /* rw_datadir_promote works. */
    const char *remedy;     /* This command usually makes the method usable. It may be NULL. */
};
/* "auto" and an unknown name have no trait, and claim nothing. */
const struct rw_datadir_traits *rw_datadir_traits(const char *name);
/* Makes the journal's kinds known. Call it before cleaning up after dead runs. */
void rw_datadir_register_undo(void);

/* Checks the source, privileges, programs, free space, and that the method gives what is needed. A
 * refusal names a method that works, if one does. It lists the source's directories, and changes
 * nothing. */
enum rw_status rw_datadir_resolve(const struct rw_datadir_spec *spec,
                                  struct rw_resolved_method *resolved, struct rw_error *err);

/* Makes the directory, with the source as its baseline. Set `spec->method` to the choice of
 * rw_datadir_resolve, whose checks are not repeated. `spec` is copied; `undo` must outlast the
 * result. A failure leaves nothing behind. */
int rw_datadir_prepare(const struct rw_datadir_spec *spec, struct rw_undo *undo,
                       struct rw_datadir **datadir, struct rw_error *err);
/* The path is absolute, and stays the same until release. A mount or inode behind it lasts only
 * until the next rollback, or commit that is not `in_use`. */
const char *rw_datadir_path(const struct rw_datadir *datadir);

/* Makes the present content the baseline; any number of times. The client is stopped, or with
 * `in_use` frozen: then mounts and inodes stay as they are, writes through shared mappings are
 * included, and the cost follows what changed since the last baseline. */
int rw_datadir_commit(struct rw_datadir *datadir, bool in_use, struct rw_error *err);
/* Puts the baseline back. The client must be stopped; what it left unwritten never lands on the
 * restored data. */
int rw_datadir_rollback(struct rw_datadir *datadir, struct rw_error *err);
/* Gives a directory with the baseline's contents, sizes, modes and times, to read only. It is valid
 * until the next commit, before which every file in it must be closed. */
int rw_datadir_baseline(struct rw_datadir *datadir, const char **path, struct rw_error *err);
/* Overwrites the baseline for good, under a method that `promotes`. The client must be stopped. */
int rw_datadir_promote(struct rw_datadir *datadir, struct rw_error *err);

/* Waits until all that was written so far is on the disk. */
int rw_datadir_write_back(struct rw_datadir *datadir, struct rw_error *err);
/* Fails with ENOSPC when the disk or pool is nearly full. It is cheap enough for every test. */
int rw_datadir_check(struct rw_datadir *datadir, struct rw_error *err);

/* Undoes this directory's own journal entries and frees it. What fails stays in the journal. The
 * client must be gone. Takes NULL. */
int rw_datadir_release(struct rw_datadir *datadir, struct rw_error *err);
/* Frees it, and leaves the directory in place and in the journal. Takes NULL. */
void rw_datadir_abandon(struct rw_datadir *datadir);
