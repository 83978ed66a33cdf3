#include "dialect/hooks.h"

#include "dialect/setting.h"

namespace feature_ext::dialect {

void install_hooks() {
    define_setting();
}

void check_before_next_statement(const char * /*message*/, const Reading & /*reading*/) {}

bool error_position_is_clients() {
    return false;
}

} // namespace feature_ext::dialect
