// Keywords, aliases and punctuation about which the other systems are less strict than PostgreSQL.
#include "dialect/actions.h"
#include "dialect/tokens.h"

extern "C" {
#include <lib/stringinfo.h>
}

namespace feature_ext::dialect {

// The keywords that BigQuery lets INSERT, DELETE and MERGE leave out, and Spark's MINUS.

void add_into_or_from(Tokens &tokens, int at) {
    if (tokens.starts_statement(at) &&
        (tokens[at + 1].kind == TokenKind::backtick_name || tokens.is_name(at + 1)) &&
        !tokens[at + 1].is("overwrite"))
        tokens.insert_after(at, tokens[at].is("delete") ? "FROM" : "INTO");
}

void replace_minus(Tokens &tokens, int at) {
    const int next = tokens[at + 1].is_any({"all", "distinct"}) ? at + 2 : at + 1;
    if (tokens.ends_operand(at - 1) && (tokens[next].is("select") || tokens.opens_query(next)))
        tokens.replace(at, "EXCEPT");
}

// SELECT a, FROM t.

void remove_trailing_comma(Tokens &tokens, int at) {
    if (tokens.clause(at) == Clause::select &&
        (tokens[at + 1].is("from") ||
         (tokens.switches().bigquery_syntax &&
          (tokens[at + 1].is_any({")", "union"}) || tokens.ends_statement(at)))) &&
        !tokens[at - 1].is("select"))
        tokens.replace(at, "");
}

// A subquery in FROM with no alias, which PostgreSQL accepts from version 16 on.

void add_subquery_alias(Tokens &tokens, int at) {
    if (!tokens.opens_query(at) || !tokens.starts_from_item(at))
        return;
    const int next = tokens.after(at);
    if (!tokens[next].is("as") && !tokens.is_name(next))
        tokens.insert_after(next - 1, psprintf("AS unnamed_subquery_%d", at));
}

// Spark's FROM VALUES (1, 'a'), (2, 'b'), whose columns are col1, col2 and so on.

namespace {

const char *column_names(const Tokens &tokens, int row) {
    StringInfo names = makeStringInfo();
    for (int at = row + 1, number = 1; at < tokens.partner(row); at = tokens.after(at)) {
        if (tokens[at].is(","))
            appendStringInfo(names, ", col%d", ++number);
    }
    return psprintf("(col1%s)", names->data);
}

} // namespace

void enclose_inline_table(Tokens &tokens, int at) {
    if (!tokens.starts_from_item(at) || tokens[at - 1].is("(") || !tokens[at + 1].is("("))
        return;
    int end = tokens.after(at + 1);
    while (tokens[end].is(",") && tokens[end + 1].is("(") && !tokens.opens_query(end + 1))
        end = tokens.after(end + 1);
    tokens.insert_before(at, "(");
    const int alias = tokens[end].is("as") ? end + 1 : tokens.is_table_alias(end) ? end : Tokens::none;
    const char *names =
        tokens[alias + 1].is("(") && alias != Tokens::none ? "" : column_names(tokens, at + 1);
    tokens.insert_after(end - 1,
                        alias != Tokens::none ? ")" : psprintf(") AS unnamed_subquery_%d %s", at, names));
    if (alias != Tokens::none)
        tokens.insert_after(alias, names);
}

} // namespace feature_ext::dialect
