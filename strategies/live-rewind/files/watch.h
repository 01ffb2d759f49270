/* Learning which nodes of the data directory changed, without walking it. */
#pragma once

#include "live-rewind/files/tree.h"

int watch_open(struct live *lr);
/* Returns 1 if the directory was not being watched, 0 if it was, or -1. */
int watch_add(struct live *lr, struct node *node, int directory_fd);
/* Starts to count the calls that write or resize a file. */
int watch_count_writes(struct live *lr, struct node *node);
/* Marks what changed since watch_reset. */
int watch_collect(struct live *lr);
/* Marks what differs, or has a recent change time, in and below one directory. */
int watch_rescan(struct live *lr, struct node *node, int directory_fd);
/* Forgets the events that our own changes caused. */
void watch_reset(struct live *lr);
