#include "suites/utf8.h"

locale_t rw_utf8_enter(void)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return uselocale(utf8);
}

void rw_utf8_leave(const locale_t *previous)
{
    uselocale(*previous);
}
