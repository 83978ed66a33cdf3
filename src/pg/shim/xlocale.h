// A server built against an old glibc includes <xlocale.h>, which glibc 2.26 folded into <locale.h>.
#pragma once

#include <locale.h>
