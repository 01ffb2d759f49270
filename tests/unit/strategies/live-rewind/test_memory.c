#include "tests/unit/strategies/live-rewind/victim.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>

TestSuite(live_memory, .timeout = 120);

#define PAGES 64
#define SIZE (PAGES * PAGE)
enum { GUARD_INSTALL = 102, GUARD_REMOVE = 103 };

static char *area;
static char *const spare = (char *)0x500000000000 - 0x10000000; // NOLINT: an address nobody uses

static bool fill(void)
{
    area = map_filled(PAGES, 'a');
    return true;
}

/* Asks the kernel, since touching the page could be fatal. */
static bool can_write(char *page)
{
    return syscall(SYS_getcpu, page + PAGE - 8, NULL, NULL) == 0;
}

static bool is_resident(char *page)
{
    unsigned char resident = 0;
    return mincore(page, PAGE, &resident) == 0 && (resident & 1);
}

static bool is_mapped(char *page)
{
    return msync(page, PAGE, MS_ASYNC) == 0;
}

static bool intact(void)
{
    return msync(area, SIZE, MS_ASYNC) == 0 && is_filled(area, SIZE, 'a');
}

static bool scribble(void)
{
    for (size_t page = 0; page < PAGES; page += 2)
        area[page * PAGE + page] = 'b';
    return true;
}

Test(live_memory, written_pages_come_back)
{
    expect_rewound(fill, scribble, intact);
}

static bool let_the_kernel_write(void)
{
    return can_write(area);
}

Test(live_memory, pages_written_by_a_system_call_come_back)
{
    expect_rewound(fill, let_the_kernel_write, intact);
}

static bool discard(void)
{
    return madvise(area + PAGE, 9 * PAGE, MADV_DONTNEED) == 0;
}

Test(live_memory, discarded_pages_come_back)
{
    expect_rewound(fill, discard, intact);
}

#define HUGE ((size_t)2 << 20)

static bool fill_huge(void)
{
    char *room = map_filled(4 * HUGE / PAGE, 0);
    area = room + -(uintptr_t)room % HUGE;
    madvise(area, 3 * HUGE, MADV_HUGEPAGE);
    memset(area, 'a', 2 * HUGE);
    return true;
}

static bool change_huge(void)
{
    area[7] = area[2 * HUGE] = 'b';
    return madvise(area + HUGE, HUGE, MADV_DONTNEED) == 0;
}

static bool huge_intact(void)
{
    return is_filled(area, 2 * HUGE, 'a') && is_filled(area + 2 * HUGE, HUGE, 0);
}

Test(live_memory, huge_pages_and_whole_page_tables_come_back)
{
    expect_rewound(fill_huge, change_huge, huge_intact);
}

/* Whether the mapping at that address has a flag, such as " lo". */
static bool has_flag(const char *address, const char *flag)
{
    char line[512];
    bool inside = false;
    FILE *file = fopen("/proc/self/smaps", "re");
    while (fgets(line, sizeof line, file) && !(inside && strncmp(line, "VmFlags:", 8) == 0)) {
        char *rest = NULL;
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-')
            inside =
                start <= (uintptr_t)address && (uintptr_t)address < strtoull(rest + 1, NULL, 16);
    }
    (void)fclose(file);
    return strstr(line, flag) != NULL;
}

static bool fill_and_advise(void)
{
    return fill() && madvise(area, PAGE, MADV_RANDOM) == 0;
}

static bool change_advice(void)
{
    return madvise(area, SIZE, MADV_SEQUENTIAL) == 0 && madvise(area, SIZE, MADV_DONTFORK) == 0;
}

static bool advice_as_given(void)
{
    return intact() && has_flag(area, " rr") && !has_flag(area + PAGE, " sr") &&
           !has_flag(area + PAGE, " dc");
}

Test(live_memory, advice_comes_back_under_full_verification)
{
    expect_rewound(fill_and_advise, change_advice, advice_as_given);
}

static bool give_up_as_a_jvm_does(void)
{
    return mmap(area, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == area;
}

Test(live_memory, advice_comes_back_on_memory_that_was_mapped_over_even_without_verification)
{
    victim_start("verify=off", fill_and_advise);
    host_capture();
    cr_assert(victim_does(give_up_as_a_jvm_does));
    host_rewind();
    cr_assert(victim_does(advice_as_given));
    victim_stop();
}

/* The sanitizer's mlock does nothing. */
static bool lock_first(void)
{
    return syscall(SYS_mlock, area, PAGE) == 0;
}

static bool fill_and_lock(void)
{
    return fill() && lock_first();
}

static bool lock_others(void)
{
    return syscall(SYS_munlockall) == 0 && syscall(SYS_mlock, area + PAGE, 2 * PAGE) == 0;
}

static bool others_are_unlocked(void)
{
    return intact() && !has_flag(area + PAGE, " lo");
}

static bool first_is_locked(void)
{
    return has_flag(area, " lo");
}

Test(live_memory, locks_come_back_without_verification)
{
    for (int was_locked = 0; was_locked < 2; was_locked++) {
        victim_start("verify=off", was_locked ? fill_and_lock : fill);
        host_capture();
        cr_assert(victim_does(lock_others) && !victim_does(others_are_unlocked));
        host_rewind();
        cr_assert(victim_does(others_are_unlocked) && victim_does(first_is_locked) == was_locked);
        victim_stop();
    }
}

static bool reserve(void)
{
    area = map_filled(PAGES, 0);
    return true;
}

static bool untouched(void)
{
    return !is_resident(area) && is_filled(area, SIZE, 0);
}

Test(live_memory, pages_that_were_absent_are_absent_again)
{
    expect_rewound(reserve, scribble, untouched);
}

static bool unmap_middle(void)
{
    return munmap(area + 8 * PAGE, 8 * PAGE) == 0;
}

Test(live_memory, an_unmapped_range_comes_back)
{
    expect_rewound(fill, unmap_middle, intact);
}

static bool map_over(void)
{
    return mmap(area, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                0) == area;
}

Test(live_memory, a_mapping_replaced_by_its_lookalike_comes_back)
{
    expect_rewound(fill, map_over, intact);
}

static bool fill_halves(void)
{
    fill();
    memset(area + SIZE / 2, 'z', SIZE / 2);
    return true;
}

static bool move_half(void)
{
    return mremap(area + SIZE / 2, SIZE / 2, SIZE / 2, MREMAP_MAYMOVE | MREMAP_FIXED, area) == area;
}

static bool halves_intact(void)
{
    return is_filled(area, SIZE / 2, 'a') && is_filled(area + SIZE / 2, SIZE / 2, 'z');
}

Test(live_memory, pages_moved_by_mremap_come_back)
{
    expect_rewound(fill_halves, move_half, halves_intact);
}

static bool map_spare(void)
{
    return mmap(spare, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) ==
           spare;
}

static bool spare_is_free(void)
{
    return !is_mapped(spare);
}

Test(live_memory, a_new_mapping_goes)
{
    expect_rewound(fill, map_spare, spare_is_free);
}

static bool fill_and_seal(void)
{
    return fill() && mprotect(area, SIZE / 2, PROT_NONE) == 0;
}

static bool swap_protections(void)
{
    return mprotect(area, SIZE, PROT_READ | PROT_WRITE) == 0 && scribble() &&
           mprotect(area + SIZE / 2, SIZE / 2, PROT_READ) == 0;
}

static bool sealed_and_intact(void)
{
    return !can_write(area) && mprotect(area, SIZE / 2, PROT_READ) == 0 && intact() &&
           can_write(area + SIZE / 2);
}

Test(live_memory, protections_and_the_content_behind_them_come_back)
{
    expect_rewound(fill_and_seal, swap_protections, sealed_and_intact);
}

static bool grow_heap(void)
{
    char *start = sbrk(0);
    area = start + -(uintptr_t)start % PAGE;
    return brk(area + SIZE) == 0 && memset(area, 'a', SIZE);
}

static bool raise_break(void)
{
    return brk(area + 2 * SIZE) == 0;
}

static bool lower_break(void)
{
    return brk(area + PAGE) == 0;
}

static bool heap_intact(void)
{
    return syscall(SYS_brk, 0) == (long)(area + SIZE) && intact() && !is_mapped(area + SIZE);
}

Test(live_memory, the_program_break_comes_back_from_either_side)
{
    expect_rewound(grow_heap, raise_break, heap_intact);
    expect_rewound(grow_heap, lower_break, heap_intact);
}

static bool fill_shared(void)
{
    area = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memset(area, 'a', SIZE);
}

static bool scribble_and_unmap(void)
{
    return scribble() && unmap_middle();
}

Test(live_memory, shared_anonymous_memory_comes_back)
{
    need_root();
    expect_rewound(fill_shared, scribble_and_unmap, intact);
}

static bool map_file_privately(void)
{
    int fd = open("file", O_RDWR | O_CREAT, 0600);
    bool written = write(fd, map_filled(PAGES, 'f'), SIZE) == SIZE;
    area = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    memset(area, 'a', SIZE / 2);
    return close(fd) == 0 && written;
}

static bool change_private_file(void)
{
    return scribble() && discard() && munmap(area + SIZE - PAGE, PAGE) == 0;
}

static bool private_file_intact(void)
{
    return is_filled(area, SIZE / 2, 'a') && is_filled(area + SIZE / 2, SIZE / 2, 'f');
}

Test(live_memory, a_private_mapping_of_a_file_comes_back)
{
    expect_rewound(map_file_privately, change_private_file, private_file_intact);
}

static bool fill_and_guard(void)
{
    return fill() && madvise(area, PAGE, GUARD_INSTALL) == 0;
}

static bool move_guard(void)
{
    return madvise(area, PAGE, GUARD_REMOVE) == 0 && madvise(area + PAGE, PAGE, GUARD_INSTALL) == 0;
}

static bool guard_intact(void)
{
    return !can_write(area) && is_filled(area + PAGE, SIZE - PAGE, 'a');
}

Test(live_memory, guard_pages_come_back)
{
    if (madvise(map_filled(1, 0), PAGE, GUARD_INSTALL) < 0)
        cr_skip_test("this kernel has no guard regions");
    expect_rewound(fill_and_guard, move_guard, guard_intact);
}

static bool free_lazily(void)
{
    /* The second call makes the kernel finish the first. */
    return madvise(area, SIZE, MADV_FREE) == 0 && madvise(map_filled(1, 1), PAGE, MADV_COLD) == 0;
}

static bool intact_under_pressure(void)
{
    return madvise(area, SIZE, MADV_PAGEOUT) == 0 && intact();
}

Test(live_memory, lazily_freed_pages_cannot_vanish_after_the_rewind)
{
    victim_start("untracked_memory=0", fill);
    host_capture();
    cr_assert(victim_does(free_lazily));
    host_rewind();
    cr_assert(victim_does(intact_under_pressure));
    victim_stop();
}

Test(live_memory, the_saved_copy_can_live_in_a_file)
{
    victim_start("saved_memory=file", fill_huge);
    host_capture();
    cr_assert(host_counter("peak_extra_bytes") < host_counter("saved_bytes"));
    cr_assert(victim_does(change_huge));
    host_rewind();
    cr_assert(victim_does(huge_intact));
    victim_stop();
}

#define LARGE_PAGES 16384
#define HOT_PAGES 2048

static bool fill_large(void)
{
    area = map_filled(LARGE_PAGES, 'a');
    return true;
}

static bool write_hot_pages(void)
{
    for (size_t page = 0; page < HOT_PAGES; page++)
        area[page * 8 * PAGE]++;
    return true;
}

Test(live_memory, only_written_pages_are_written_back)
{
    victim_start("untracked_memory=0", fill_large);
    host_capture();
    for (int round = 0; round < 3; round++) {
        host_time(write_hot_pages);
        cr_assert(host_counter("tracking_faults") >= HOT_PAGES);
        host_rewind();
        cr_assert(host_counter("memory_restored_bytes") >= (int64_t)(HOT_PAGES * PAGE));
        cr_assert(host_counter("memory_restored_bytes") < (int64_t)(LARGE_PAGES * PAGE / 2));
    }
    victim_stop();
}

Test(live_memory, pages_that_every_test_writes_stop_faulting)
{
    victim_start("untracked_memory=32m verify=off", fill_large);
    host_capture();
    int rounds_with_faults = 0;
    for (int round = 0; round < 12; round++) {
        bool asks_retake = host_time(write_hot_pages);
        cr_assert(asks_retake == (host_counter("tracking_faults") >= HOT_PAGES));
        rounds_with_faults += asks_retake;
        host_rewind();
    }
    cr_assert(rounds_with_faults == 2, "%d", rounds_with_faults);
    victim_stop();
}

Test(live_memory, no_retake_is_asked_that_would_fault_again)
{
    victim_start("untracked_memory=1m", fill_large);
    host_capture();
    cr_assert(!host_time(write_hot_pages) && host_counter("tracking_faults") >= HOT_PAGES);
    victim_stop();
}

static bool write_other_pages(void)
{
    for (size_t page = 0; page < HOT_PAGES; page++)
        area[(page * 8 + 1) * PAGE]++;
    return true;
}

static bool large_intact(void)
{
    return is_filled(area, LARGE_PAGES * PAGE, 'a');
}

Test(live_memory, a_small_client_takes_tracking_faults_only_on_pages_that_were_long_idle)
{
    victim_start("capture_mode=read verify=off", fill_large);
    host_capture();
    for (int round = 0; round < 10; round++) {
        cr_assert(!host_time(write_hot_pages) && host_counter("tracking_faults") < HOT_PAGES / 16);
        host_rewind();
    }

    cr_assert(host_time(write_other_pages) && host_counter("tracking_faults") >= HOT_PAGES);
    host_rewind();
    cr_assert(!host_time(write_other_pages) && host_counter("tracking_faults") < HOT_PAGES / 16);
    host_rewind();
    cr_assert(victim_does(large_intact));
    victim_stop();
}

static bool fill_with_blanks(void)
{
    fill();
    memset(area, 0, PAGE);
    return true;
}

static bool discard_a_blank(void)
{
    return madvise(area, PAGE, MADV_DONTNEED) == 0;
}

static bool blank_is_its_own(void)
{
    uint64_t entry = 0;
    int pagemap = open("/proc/self/pagemap", O_RDONLY);
    bool was_read = pread(pagemap, &entry, 8, (off_t)((uintptr_t)area / PAGE * 8)) == 8;
    return close(pagemap) == 0 && was_read && (entry >> 56 & 1);
}

Test(live_memory, a_discarded_page_of_zeros_is_resident_again)
{
    expect_rewound(fill_with_blanks, discard_a_blank, blank_is_its_own);
}

static bool flip_one_bit_in_half_the_pages(void)
{
    for (size_t page = 0; page < LARGE_PAGES / 2; page++)
        area[page * PAGE + page / 2] = (char)('a' ^ 1U << page % 8);
    return true;
}

Test(live_memory, of_unprotected_pages_just_those_that_changed_are_written_back)
{
    if (!strstr(scratch_read("/proc/cpuinfo"), " avx2"))
        cr_skip_test("this CPU lacks AVX2");
    victim_start("", fill_large);
    host_capture();
    host_rewind();
    int64_t always = host_counter("memory_restored_bytes");
    cr_assert(always < (int64_t)(LARGE_PAGES * PAGE / 2));
    cr_assert(victim_does(flip_one_bit_in_half_the_pages));
    host_rewind();
    cr_assert(host_counter("memory_restored_bytes") < always + (int64_t)(LARGE_PAGES * PAGE * 0.6));
    cr_assert(victim_does(large_intact));
    victim_stop();
}

static atomic_bool churning = true;
static pthread_t churner;
static size_t generation;

/* Every pass leaves the same number in each page, and replaces a part of the mapping. */
static void *churn(void *unused)
{
    while (churning) {
        char *part = area + generation % 64 * 256 * PAGE;
        munmap(part, 256 * PAGE);
        (void)mmap(part, 256 * PAGE, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        generation++;
        for (size_t page = 0; page < LARGE_PAGES; page += 16)
            memcpy(area + page * PAGE, &generation, sizeof generation);
    }
    return unused;
}

static bool start_churning(void)
{
    return fill_large() && pthread_create(&churner, NULL, churn, NULL) == 0;
}

static bool stop_churning(void)
{
    churning = false;
    return pthread_join(churner, NULL) == 0;
}

static bool pages_agree(void)
{
    for (size_t page = 0; page < LARGE_PAGES; page += 16)
        if (memcmp(area + page * PAGE, &generation, sizeof generation) != 0)
            return false;
    return generation > 0;
}

static void stop_churning_before_the_freeze(const char *phase)
{
    if (strcmp(phase, "freeze") == 0)
        cr_assert(victim_does(stop_churning));
}

Test(live_memory, read_mode_survives_mappings_that_change_meanwhile)
{
    victim_start("capture_mode=read untracked_memory=0", start_churning);
    host_on_phase = stop_churning_before_the_freeze;
    host_capture();
    host_on_phase = NULL;
    host_rewind(); /* compares the saved copy with all memory */
    cr_assert(victim_does(write_hot_pages));
    host_rewind();
    cr_assert(victim_does(pages_agree));
    victim_stop();
}

static bool tell_area(void)
{
    return fill() && mremap(area, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, spare) == spare;
}

static void spoil_before_the_comparison(const char *phase)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/mem", victim_pid());
    int fd = open(path, O_WRONLY);
    if (strcmp(phase, "compare") == 0)
        cr_assert(pwrite(fd, "x", 1, (off_t)(spare + 5)) == 1);
    close(fd);
}

Test(live_memory, verify_names_a_byte_that_differs)
{
    static const char *const modes[] = {"verify=changed", "verify=full untracked_memory=0"};
    for (size_t i = 0; i < 2; i++) {
        struct rw_error err;
        victim_start(modes[i], tell_area);
        host_capture();
        host_on_phase = spoil_before_the_comparison;
        assert_fails_with(host_try_rewind(&err), "the byte at 0x4ffff0000005");
        cr_assert(victim_end_signal() == SIGKILL);
        victim_stop();
    }
}
