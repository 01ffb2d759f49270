#include "tests/unit/strategies/live-rewind/victim.h"

#include <sys/stat.h>

TestSuite(live_spot_check, .timeout = 120);

#define MIB ((size_t)1 << 20)
#define BIG (16 * MIB)

static bool write_over(const char *path, size_t size, char byte)
{
    char *bytes = map_filled(size / PAGE, byte);
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    return write(fd, bytes, size) == (ssize_t)size && close(fd) == 0 && munmap(bytes, size) == 0;
}

static bool plant(void)
{
    return write_over("big", BIG, 'a') && write_over("small", PAGE, 'a');
}

/* Writes through a name outside the data directory, and puts the time back: no event tells. */
static void write_unseen(const char *name, size_t size)
{
    struct stat before;
    cr_assert(stat(name, &before) == 0 && link(name, "../back-door") == 0 &&
              write_over("../back-door", size, 'b') &&
              utimensat(AT_FDCWD, "../back-door",
                        (struct timespec[]){before.st_atim, before.st_mtim}, 0) == 0 &&
              unlink("../back-door") == 0);
}

Test(live_spot_check, reads_a_small_directory_whole_and_a_large_one_up_to_its_bound)
{
    struct rw_error err;
    victim_start("verify=off", plant);
    host_capture();
    assert_ok(host_try_checked_rewind(&err));
    cr_assert_eq(host_counter("file_checked_bytes"), BIG + PAGE);
    host_rewind();
    cr_assert_eq(host_counter("file_checked_bytes"), 0);
    victim_stop();

    victim_start("verify=off check_bytes=1m", plant);
    host_capture();
    assert_ok(host_try_checked_rewind(&err));
    cr_assert_geq(host_counter("file_checked_bytes"), MIB * 3 / 4);
    cr_assert_leq(host_counter("file_checked_bytes"), MIB * 5 / 4);
    victim_stop();
}

Test(live_spot_check, finds_within_its_bound_what_an_ordinary_rewind_misses)
{
    const struct {
        const char *name, *message;
        size_t size;
    } cases[] = {{"small", "'small' in the data directory differs", PAGE},
                 {"big", "'big' in the data directory differs", 2 * MIB}};
    for (size_t i = 0; i < 2; i++) {
        struct rw_error err;
        victim_start("verify=off check_bytes=1m", plant);
        host_capture();
        write_unseen(cases[i].name, cases[i].size);
        host_rewind();
        assert_fails_with(host_try_checked_rewind(&err), cases[i].message);
        victim_stop();
    }
}
