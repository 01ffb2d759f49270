/* File names are UTF-8, whatever the user's locale: libraries are told so for one scope. */
#pragma once

#include <locale.h>

locale_t rw_utf8_enter(void);
void rw_utf8_leave(const locale_t *previous);
#define RW_UTF8_SCOPE                                                                              \
    __attribute__((cleanup(rw_utf8_leave), unused)) locale_t utf8_scope_ = rw_utf8_enter()
