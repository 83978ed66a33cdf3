// Finds the dialect text that is embedded in a statement which PostgreSQL has parsed. That outer statement is
// the relay's wrapper, the wrapper of a held query (analyse.h), or a call of feature_ext.query.
#pragma once

#include "dialect/analyse.h"

namespace feature_ext::dialect {

struct EmbeddedText {
    const char *text;
    ReadOptions reading;
    AnalysedPart part = AnalysedPart::whole_statement;

    // Where the text is in the outer statement. That is the text itself if `is_verbatim`, and otherwise its
    // string constant. A held query has no location.
    int location = -1;
    int length = 0;
    bool is_verbatim = false;
};

// The text inside an analysed statement, if that is a wrapper. The query's locations count bytes of `sql`.
std::optional<EmbeddedText> text_in_wrapper(const Query *query, const char *sql);

// The text inside a call of feature_ext.query that is a whole statement. `outer` says how the call was read.
std::optional<EmbeddedText> text_in_call(const Query *query, const char *sql, const ReadOptions &outer);

// Finds the text again from its location and length, which a utility statement keeps as stmt_location and
// stmt_len.
std::optional<EmbeddedText> embedded_text_at(const char *sql, int location, int length);

} // namespace feature_ext::dialect
