// The statements that carry dialect text: the relay's wrapper, the one that stands in for a held query
// (analyse.h), and a call of feature_ext.query that is a whole statement.
#pragma once

#include "dialect/analyse.h"

namespace feature_ext::dialect {

struct Carried {
    const char *text;
    Reading reading;
    Part part = Part::whole_statement;

    // The bytes of the carrier's text that stand for it: the text itself, or else its string constant.
    // A held query has none.
    int location = -1;
    int length = 0;
    bool is_verbatim = false;
};

// What an analysed statement carries, if it is a wrapper. Its locations are those of `sql`.
std::optional<Carried> carried_by_wrapper(const Query *query, const char *sql);

// Likewise for a call of feature_ext.query, which was read as `outer` says.
std::optional<Carried> carried_by_call(const Query *query, const char *sql, const Reading &outer);

// The way back from Carried::location and Carried::length, which a statement keeps as its own.
std::optional<Carried> carried_at(const char *sql, int location, int length);

} // namespace feature_ext::dialect
