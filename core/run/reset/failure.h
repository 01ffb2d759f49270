/* Which of a baseline's steps has failed, as far as that says something about the strategy. */
#pragma once

enum rw_baseline_failure {
    RW_FAILED_ELSEWHERE,
    RW_FAILED_TO_CAPTURE, /* The plugin's `capture` failed. */
    RW_FAILED_TO_RESET,   /* A reset failed, and so did the full reset after it. */
};
