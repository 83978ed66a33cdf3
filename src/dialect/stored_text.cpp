#include "dialect/stored_text.h"

#include "dialect/analyse.h"
#include "dialect/bigquery_comparisons.h"
#include "dialect/calls/decimals.h"

extern "C" {
#include <parser/parser.h>
}

namespace feature_ext::dialect {
namespace {

ReadOptions reading_in(Dialect dialect) {
    return {dialect, standard_conforming_strings, -1};
}

} // namespace

List *statements_for_spi(const char *text, Dialect dialect) {
    StatementText source(text, reading_in(dialect));
    const ErrorPositions positions(&source);
    List *statements = NIL;
    for (const RawStmt *raw : each<RawStmt>(parse(source, Notices::suppress))) {
        const int begin = source.typed_offset(raw->stmt_location);
        const size_t length = raw->stmt_len == 0
                                  ? std::string_view::npos
                                  : source.typed_offset(raw->stmt_location + raw->stmt_len) - begin;
        const std::string_view statement = source.typed().substr(begin, length);
        Vector<char> sql;
        if (may_need_dialect(statement))
            append_wrapper(sql, statement, source.reading());
        else
            std::ranges::copy(Lexer(statement, source.reading().lexer_options()).rest(),
                              std::back_inserter(sql));
        statements = lappend(statements, pnstrdup(sql.data(), sql.size()));
    }
    return statements;
}

Query *analyse_text(const char *text, Dialect dialect, const ParseState *caller) {
    StatementText source(text, reading_in(dialect));
    const ErrorPositions positions(&source);
    Query *query = analyse(source, caller);
    // Callers may show the result as text, or store it as a view.
    if (switches_of(dialect).bigquery_values)
        refuse_adapted_using(query, "a stored or translated query");
    if (switches_of(dialect).spark_values)
        cast_union_outputs(query);
    return query;
}

} // namespace feature_ext::dialect
