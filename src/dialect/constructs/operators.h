// Some foreign spellings are valid names of operators. One that somebody has defined keeps its meaning.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <access/xact.h>
#include <catalog/namespace.h>
}

namespace feature_ext::dialect {

// In a failed transaction only syntax is checked, and no catalog may be read.
inline bool has_operator(std::string_view name) {
    return IsTransactionState() && name.size() < NAMEDATALEN &&
           OpernameGetCandidates(list_of(makeString(pnstrdup(name.data(), name.size()))), '\0', false) !=
               nullptr;
}

} // namespace feature_ext::dialect
