// Linked into the library by SANITIZE=1. UndefinedBehaviorSanitizer writes to the server's log, which a test
// may throw away, so this repeats each finding in AddressSanitizer's report file.
#include <sanitizer/common_interface_defs.h>

#include <cstdlib>

#pragma GCC visibility push(default)
extern "C" {

// The name of that file is set from these once more. The runtime would look for UBSAN_OPTIONS in the original
// environment, which PostgreSQL overwrites with the process's title.
const char *__ubsan_default_options() {
    return std::getenv("ASAN_OPTIONS");
}

void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file,
                                     unsigned *line, unsigned *column, char **address);

void __ubsan_on_report() {
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    __sanitizer_report_error_summary(message);
    __sanitizer_print_stack_trace();
}
}
#pragma GCC visibility pop
