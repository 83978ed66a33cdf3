// Template tags, such as {{ms "5m"}}. They are expanded as plain text, before anything reads the SQL.
#pragma once

#include "dialect/dialects.h"

namespace feature_ext::templates {

// What a tag does if it needs a property that is not set.
enum class Unset {
    fails,
    passes, // the text is only being checked, so any name will do
};

// Returns the text with its tags expanded. `dialect` is the one in which the result will be read.
const char *expand_tags(const char *text, dialect::Dialect dialect, Unset unset = Unset::fails);

} // namespace feature_ext::templates
