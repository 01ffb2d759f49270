#include "tests/unit/strategies/live-rewind/victim.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "core/base/child.h"
#include "core/base/strv.h"
#include "tests/unit/strategies/live-rewind/mounts.h"

TestSuite(live_files, .timeout = 120);

#define BIG_PAGES 4096
#define BIG (BIG_PAGES * PAGE)

static int fd;
static char *mapped;

static bool plant(void)
{
    return mkdir("db", 0750) == 0 && mkdir("db/old", 0700) == 0 && put_file("db/a", "alpha") &&
           put_file("db/b", "beta") && put_file("db/old/c", "gamma") &&
           symlink("db/a", "link") == 0;
}

static bool as_planted(void)
{
    struct stat db;
    struct stat a;
    return file_is("db/a", "alpha") && file_is("db/b", "beta") && file_is("db/old/c", "gamma") &&
           file_is("link", "alpha") && access("new", F_OK) < 0 && stat("db", &db) == 0 &&
           (db.st_mode & 0777) == 0750 && stat("db/a", &a) == 0 && (a.st_mode & S_IWUSR);
}

static bool grow_and_shrink(void)
{
    return put_file("db/a", "alpha and more") && truncate("db/b", 1) == 0;
}

Test(live_files, grown_and_shrunk_files_come_back)
{
    expect_rewound(plant, grow_and_shrink, as_planted);
}

static bool overwrite_and_backdate(void)
{
    struct stat before;
    return stat("db/a", &before) == 0 && put_file("db/a", "ALPHA") &&
           utimensat(AT_FDCWD, "db/a", (struct timespec[]){before.st_atim, before.st_mtim}, 0) == 0;
}

Test(live_files, a_change_that_keeps_size_and_time_comes_back)
{
    expect_rewound(plant, overwrite_and_backdate, as_planted);
}

static bool create_tree(void)
{
    return mkdir("new", 0700) == 0 && mkdir("new/deep", 0700) == 0 && put_file("new/deep/x", "x") &&
           rename("db/b", "new/b") == 0;
}

Test(live_files, a_new_tree_goes_and_what_was_moved_into_it_comes_back)
{
    expect_rewound(plant, create_tree, as_planted);
}

static bool delete_tree(void)
{
    return unlink("db/old/c") == 0 && rmdir("db/old") == 0 && unlink("link") == 0 &&
           symlink("db/b", "link") == 0;
}

Test(live_files, a_deleted_tree_and_a_changed_link_come_back)
{
    expect_rewound(plant, delete_tree, as_planted);
}

static bool rename_around(void)
{
    return rename("db/a", "db/b") == 0 && rename("db/old", "new") == 0 &&
           put_file("new/c", "other");
}

Test(live_files, renamed_files_and_directories_come_back)
{
    expect_rewound(plant, rename_around, as_planted);
}

static bool change_modes(void)
{
    return put_file("db/a", "x") && chmod("db/a", 0400) == 0 && chmod("db", 0700) == 0;
}

Test(live_files, modes_come_back)
{
    expect_rewound(plant, change_modes, as_planted);
}

static bool label(const char *path, const char *key, const char *value)
{
    return setxattr(path, key, value, strlen(value), 0) == 0;
}

static bool has_label(const char *path, const char *value)
{
    char found[16] = "";
    return getxattr(path, "user.mark", found, sizeof found - 1) > 0 && strcmp(found, value) == 0;
}

static bool plant_labels(void)
{
    return plant() && label("db", "user.mark", "1") && label("db/a", "user.mark", "2") &&
           label("db/b", "user.mark", "3");
}

static bool change_labels(void)
{
    return removexattr("db", "user.mark") == 0 && label("db/a", "user.mark", "other") &&
           label(".", "user.new", "") && unlink("db/b") == 0;
}

static bool labels_as_planted(void)
{
    return has_label("db", "1") && has_label("db/a", "2") && has_label("db/b", "3") &&
           getxattr(".", "user.new", NULL, 0) < 0;
}

Test(live_files, extended_attributes_come_back_also_on_a_deleted_file)
{
    if (!label(scratch_dir(), "user.mark", ""))
        cr_skip_test("this file system has no extended attributes");
    expect_rewound(plant_labels, change_labels, labels_as_planted);
}

static bool plant_set_id(void)
{
    return put_file("tool", "") && chmod("tool", 04755) == 0;
}

static bool give_away(void)
{
    return chown("tool", 1, 1) == 0 && chmod("tool", 04755) == 0;
}

static bool set_id_as_planted(void)
{
    struct stat status;
    return stat("tool", &status) == 0 && status.st_uid == 0 && (status.st_mode & 07777) == 04755;
}

Test(live_files, an_owner_comes_back_without_costing_the_set_id_bit)
{
    need_root();
    expect_rewound(plant_set_id, give_away, set_id_as_planted);
}

static bool write_under_a_second_name(void)
{
    return link("db/a", "new") == 0 && put_file("new", "ALPHA");
}

Test(live_files, a_write_through_a_new_hard_link_comes_back)
{
    expect_rewound(plant, write_under_a_second_name, as_planted);
}

/* Makes a directory and a file that are not the client's, and watches for any use of them. */
static int watch_bystander(void)
{
    scratch_write("apart/elsewhere/c", "not the client's");
    int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    cr_assert(inotify_add_watch(watcher, scratch_path("apart/elsewhere"), IN_ALL_EVENTS) > 0);
    return watcher;
}

static void expect_bystander_untouched(int watcher)
{
    char events[4096];
    cr_assert(read(watcher, events, sizeof events) < 0, "the bystander was used");
    cr_assert(file_is(scratch_path("apart/elsewhere/c"), "not the client's"));
    cr_assert(read(watcher, events, sizeof events) > 0, "the watch sees nothing");
    close(watcher);
}

static bool link_to(const char *bystander, const char *name)
{
    return symlink(scratch_path(bystander), name) == 0;
}

static bool plant_with_links(void)
{
    return plant() && link_to("apart/elsewhere", "way") && link_to("apart/elsewhere/c", "file") &&
           (fd = open("db/a", O_RDWR)) >= 0;
}

/* In place of an open file, of a directory that was moved, as new names, and touched. */
static bool swap_in_links(void)
{
    return rename("db/old", "new") == 0 && link_to("apart/elsewhere", "db/old") &&
           unlink("db/a") == 0 && link_to("apart/elsewhere/c", "db/a") &&
           link_to("apart/elsewhere", "new/way") && link_to("apart/elsewhere", "db/way") &&
           utimensat(AT_FDCWD, "way", NULL, AT_SYMLINK_NOFOLLOW) == 0 &&
           utimensat(AT_FDCWD, "file", NULL, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool links_are_gone(void)
{
    struct stat status;
    return lstat("db/a", &status) == 0 && S_ISREG(status.st_mode) && as_planted() &&
           lstat("db/way", &status) < 0;
}

Test(live_files, no_link_in_the_datadir_is_followed)
{
    int watcher = watch_bystander();
    expect_rewound(plant_with_links, swap_in_links, links_are_gone);
    expect_bystander_untouched(watcher);
}

static bool enter_root_with_links(void)
{
    return mkdir("../root", 0700) == 0 && link_to("apart/elsewhere", "../root/tmp") &&
           link_to("apart/elsewhere", "../root/way") && plant() && chroot("../root") == 0;
}

Test(live_files, no_link_in_the_clients_root_is_followed)
{
    need_root();
    int watcher = watch_bystander();
    victim_start("", enter_root_with_links);
    host_capture();
    cr_assert(victim_does(grow_and_shrink));
    host_rewind();
    victim_stop();
    expect_bystander_untouched(watcher);
}

static bool link_out_and_write(void)
{
    return link("db/a", "../kept.txt") == 0 && put_file("db/a", "ALPHA");
}

Test(live_files, a_file_that_got_a_name_elsewhere_is_replaced_and_not_written)
{
    victim_start("ignored_files=*.txt", plant);
    host_capture();
    cr_assert(victim_does(link_out_and_write));
    host_rewind();
    cr_assert(victim_does(as_planted) && file_is("../kept.txt", "ALPHA"));
    victim_stop();
}

static bool mount_bystander(void)
{
    return mkdir("new", 0700) == 0 && mount("../apart/elsewhere", "new", NULL, MS_BIND, NULL) == 0;
}

Test(live_files, what_is_mounted_into_the_datadir_is_not_emptied)
{
    struct rw_error err;
    need_root();
    cr_assert(enter_own_mounts());
    int watcher = watch_bystander();
    victim_start("", plant);
    host_capture();
    cr_assert(victim_does(mount_bystander));
    int result = host_try_rewind(&err);
    cr_assert(umount2("new", MNT_DETACH) == 0);
    assert_fails_with(result, "removing 'new'");
    victim_stop();
    expect_bystander_untouched(watcher);
}

static bool plant_twin(void)
{
    return plant() && link("db/b", "twin") == 0;
}

static bool delete_twin(void)
{
    return unlink("twin") == 0;
}

Test(live_files, a_deleted_hard_link_is_named)
{
    expect_full_reset(plant_twin, delete_twin, "'twin' in the data directory");
}

static bool flood(void)
{
    long limit = strtol(scratch_read("/proc/sys/fs/inotify/max_queued_events"), NULL, 10);
    int both[] = {open("db/a", O_WRONLY), open("db/b", O_WRONLY)};
    for (long i = 0; i <= limit; i++)
        if (pwrite(both[i % 2], "x", 1, 0) != 1)
            return false;
    return put_file("db/old/c", "GAMMA") && put_file("new", "");
}

Test(live_files, changes_after_an_overflow_of_events_come_back)
{
    victim_start("", plant);
    host_capture();
    cr_assert(victim_does(flood));
    host_rewind();
    cr_assert(host_counter("datadir_rescans") == 1);
    cr_assert(victim_does(as_planted));
    victim_stop();
}

Test(live_files, verify_names_a_change_that_nothing_reported)
{
    struct rw_error err;
    victim_start("", plant);
    host_capture();
    cr_assert(link("db/a", "../back-door") == 0 && put_file("../back-door", "ALPHA"));
    assert_fails_with(host_try_rewind(&err), "'db/a' in the data directory differs");
    victim_stop();
}

static bool make_big(int flags)
{
    char *bytes = map_filled(BIG_PAGES, 'a');
    fd = open("big", O_RDWR | O_CREAT | flags, 0600);
    return plant() && write(fd, bytes, BIG) == BIG && munmap(bytes, BIG) == 0;
}

static bool map_big(void)
{
    return make_big(0) &&
           (mapped = mmap(NULL, BIG, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) != MAP_FAILED;
}

static bool big_intact(void)
{
    struct stat status;
    char *view = mmap(NULL, BIG, PROT_READ, MAP_SHARED, open("big", O_RDONLY), 0);
    return stat("big", &status) == 0 && status.st_size == BIG && is_filled(view, BIG, 'a');
}

static bool write_mapped(void)
{
    mapped[5 * PAGE] = mapped[BIG - 1] = 'b';
    return true;
}

static bool write_mapped_and_discard(void)
{
    return write_mapped() && madvise(mapped, BIG, MADV_DONTNEED) == 0;
}

static bool write_mapped_and_unmap(void)
{
    return write_mapped() && munmap(mapped, BIG / 2) == 0;
}

static bool mapped_intact(void)
{
    return big_intact() && is_filled(mapped, BIG, 'a') && write_mapped() && !big_intact();
}

static bool delete_big(void)
{
    return unlink("big") == 0;
}

Test(live_files, writes_through_a_shared_mapping_come_back)
{
    expect_rewound(map_big, write_mapped_and_discard, mapped_intact);
    expect_rewound(map_big, write_mapped_and_unmap, mapped_intact);
}

Test(live_files, a_deleted_file_is_mapped_again)
{
    expect_rewound(map_big, delete_big, mapped_intact);
}

static bool open_big(void)
{
    return make_big(0);
}

static bool write_through_a_passing_mapping(void)
{
    mapped = mmap(NULL, BIG, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return write_mapped() && munmap(mapped, BIG) == 0;
}

Test(live_files, writes_through_a_mapping_that_came_and_went_come_back)
{
    expect_rewound(open_big, write_through_a_passing_mapping, big_intact);
}

/* Also: the other files are not even opened. */
static void expect_cheap(victim_step *prepare, victim_step *change)
{
    victim_start("", prepare);
    host_capture();
    for (int round = 0; round < 3; round++) {
        cr_assert(victim_does(change));
        host_rewind();
        cr_assert(host_counter("files_restored") == 1);
        cr_assert(host_counter("file_compared_bytes") < (int64_t)BIG / 16, "%lld",
                  (long long)host_counter("file_compared_bytes"));
        cr_assert(victim_does(big_intact));
    }
    victim_stop();
}

Test(live_files, only_the_written_pages_of_a_mapped_file_are_read)
{
    expect_cheap(map_big, write_mapped);
}

static bool grow_and_write_mapped(void)
{
    return ftruncate(fd, 2 * BIG) == 0 && write_mapped();
}

Test(live_files, a_mapped_file_that_grows_is_not_read_whole)
{
    expect_cheap(map_big, grow_and_write_mapped);
}

static bool grow_and_write(void)
{
    return pwrite(fd, "b", 1, PAGE) == 1 && ftruncate(fd, 2 * BIG) == 0;
}

static bool grow_by_one_long_write(void)
{
    return pwrite(fd, map_filled(BIG_PAGES, 'b'), BIG, PAGE) == BIG;
}

Test(live_files, a_write_is_not_taken_for_growth)
{
    expect_rewound(map_big, grow_and_write, mapped_intact);
    expect_rewound(map_big, grow_by_one_long_write, mapped_intact);
}

#define VAST ((size_t)64 << 30)

static bool map_sparse(void)
{
    return make_big(0) && ftruncate(fd, VAST) == 0 &&
           (mapped = mmap(NULL, VAST, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) != MAP_FAILED;
}

static bool write_a_hole_and_discard(void)
{
    mapped[VAST / 2] = 'b';
    return madvise(mapped, VAST, MADV_DONTNEED) == 0;
}

/* Protecting all of the mapping would take 128 MiB of page tables. */
static bool hole_is_empty_and_tables_are_small(void)
{
    char byte = 1;
    const char *tables = strstr(scratch_read("/proc/self/status"), "VmPTE:");
    return pread(fd, &byte, 1, VAST / 2) == 1 && !byte && strtol(tables + 6, NULL, 10) < 16384;
}

Test(live_files, a_write_into_a_hole_of_a_vast_mapping_comes_back)
{
    expect_rewound(map_sparse, write_a_hole_and_discard, hole_is_empty_and_tables_are_small);
}

/* It has too much data for all of that to be protected. */
#define DATABASE (17 * BIG)

static bool map_database(void)
{
    bool made = make_big(0);
    const char *bytes = map_filled(BIG_PAGES, 'a');
    for (size_t size = BIG; size < DATABASE; size += BIG)
        made = made && write(fd, bytes, BIG) == BIG;
    mapped = mmap(NULL, DATABASE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return made && mapped[0] == 'a';
}

static bool write_database(void)
{
    mapped[0] = mapped[DATABASE / 2] = 'b';
    return true;
}

static bool write_database_and_map_it_anew(void)
{
    return write_database() &&
           mmap(mapped, DATABASE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == mapped;
}

static bool database_intact(void)
{
    return mapped[0] == 'a' && mapped[DATABASE / 2] == 'a';
}

static bool memory_is_reclaimed(void)
{
    static long before = -1;
    const char *counters = scratch_read("/proc/vmstat");
    long now = strtol(strstr(counters, "pgscan_file ") + 12, NULL, 10) +
               strtol(strstr(counters, "pgscan_anon ") + 12, NULL, 10);
    before = before < 0 ? now : before;
    return now != before;
}

Test(live_files, writes_to_a_large_database_come_back_after_a_new_mapping_or_a_cache_drop)
{
    memory_is_reclaimed();
    victim_start("verify=off", map_database);
    host_capture();
    for (int round = 0; round < 3; round++) {
        cr_assert(victim_does(round == 1 ? write_database_and_map_it_anew : write_database));
        if (round == 2)
            host_drop_caches();
        host_rewind();
        cr_assert(round == 1 || memory_is_reclaimed() ||
                  host_counter("file_compared_bytes") < (int64_t)BIG);
        cr_assert(victim_does(database_intact), "round %d", round);
    }
    victim_stop();
}

static bool write_database_and_drop_the_page(void)
{
    return write_database() && madvise(mapped + DATABASE / 2, PAGE, MADV_DONTNEED) == 0;
}

Test(live_files, a_page_of_a_large_database_that_was_written_and_dropped_comes_back)
{
    memory_is_reclaimed();
    victim_start("verify=off", map_database);
    host_capture();
    for (int round = 0; round < 3; round++) {
        cr_assert(victim_does(write_database_and_drop_the_page));
        host_rewind();
        cr_assert(memory_is_reclaimed() ||
                  host_counter("file_compared_bytes") < (int64_t)PAGE * 64);
        cr_assert(victim_does(database_intact), "round %d", round);
    }
    victim_stop();
}

static bool open_big_to_append(void)
{
    return make_big(O_APPEND);
}

static bool append(void)
{
    return write(fd, "more", 4) == 4;
}

Test(live_files, only_the_tail_of_an_appended_file_is_read)
{
    expect_cheap(open_big_to_append, append);
}

static bool cut_and_append(void)
{
    return ftruncate(fd, BIG - 2) == 0 && append();
}

Test(live_files, an_appended_file_that_was_also_cut_comes_back)
{
    expect_rewound(open_big_to_append, cut_and_append, big_intact);
}

static bool write_in_the_middle(void)
{
    return pwrite(fd, "b", 1, BIG / 2) == 1;
}

Test(live_files, xfs_tells_which_extents_were_written)
{
    mount_scratch("mkfs.xfs");
    expect_cheap(open_big, write_in_the_middle);
    cr_assert(umount2(scratch_dir(), MNT_DETACH) == 0);
}

Test(live_files, btrfs_tells_which_extents_were_written)
{
    mount_scratch("mkfs.btrfs");
    expect_cheap(open_big, write_in_the_middle);
    cr_assert(umount2(scratch_dir(), MNT_DETACH) == 0);
}

static bool read_mapped(void)
{
    return is_filled(mapped, BIG, 'a');
}

static bool first_page_is_mapped(void)
{
    uint64_t entry = 0;
    int pagemap = open("/proc/self/pagemap", O_RDONLY);
    return pread(pagemap, &entry, 8, (off_t)((uintptr_t)mapped / PAGE * 8)) == 8 && entry >> 63;
}

Test(live_files, a_cache_drop_can_take_the_pages_that_the_client_has_mapped)
{
    victim_start("", map_big);
    host_capture();
    cr_assert(victim_does(read_mapped) && victim_does(first_page_is_mapped));
    host_drop_caches();
    cr_assert(!victim_does(first_page_is_mapped));
    cr_assert(victim_does(mapped_intact));
    host_rewind();
    victim_stop();
}
