// A block that a client sends as a statement. The dialect turns it into a DO statement whose language name
// says how to read the text (dialect/wrapper.h), and a utility hook runs that.
#pragma once

#include "pg/hook_calls.h"

namespace feature_ext::templates {

// Tells the dialect how to find the bounds of SINCE LAST RUN.
void initialize();

void run_if_block(const UtilityCall &call, NextUtility next);

} // namespace feature_ext::templates
