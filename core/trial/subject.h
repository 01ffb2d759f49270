/* The subject of a check is a real client, as a user names it, together with a few tests. */
#pragma once

#include "core/base/status.h"
#include "core/config/plan.h"
#include "core/trial/testbed.h"
#include "plugins/loader.h"

/* All but `client` and `configs` may be NULL. Lists end in NULL. */
struct rw_subject_spec {
    const char *client; /* This is the name of a definition. */
    /* The first instance of the client in these files is the subject, and their first tests are
     * used. Without tests of their own, the shipped ones are. */
    const char *const *configs;
    const char *executable, *image, *runtime;
    const char *method;         /* This datadir method replaces that of the config's datadir. */
    const char *const *options; /* Each is "KEY=VALUE", for `strategy_options`. */
};

/* Start it zeroed, and close it after a failure too. */
struct rw_subject {
    struct rw_testbed testbed;
    struct rw_arena *arena; /* It holds the settings that the plan was made from. */
    struct rw_plan *plan;   /* It has one instance. */
};

/* Loads the plan, and gets the image if there is one. */
enum rw_status rw_subject_open(struct rw_subject *subject, const struct rw_subject_spec *spec,
                               struct rw_error *err);
/* Undoes everything, and returns `status` unless that fails. An earlier error stays in `err`. */
enum rw_status rw_subject_close(struct rw_subject *subject, enum rw_status status,
                                struct rw_error *err);

/* Returns the plan for trying one plugin, which borrows from the subject. A plugin that uses the
 * client's rollback call gets `debug_setHead` where the definition names none, and the call is
 * taken to forget blocks, so that the client's own answers decide. */
struct rw_plan *rw_subject_plan(const struct rw_subject *subject,
                                const struct rw_plugin *plugin) RW_RETURNS_NEW;
