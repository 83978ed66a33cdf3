#include "dialect/unsupported.h"

namespace feature_ext::dialect {
namespace {

struct UnsupportedClause {
    std::string_view tokens;
    const char *name;
    const char *hint;
};

constexpr const char *by_order = "Use ORDER BY, or leave it out.";
constexpr const char *by_snapshot = "Track the table, and write SNAPSHOT AS OF.";
constexpr const char *by_position = "List the same columns in each query, in the same order.";
constexpr const char *by_parse = "Use PARSE_DATE, PARSE_DATETIME or PARSE_TIMESTAMP.";
constexpr const char *by_google_sql = "Rewrite the query in GoogleSQL.";

constexpr auto clauses = std::to_array<UnsupportedClause>({
    {"pivot (", "PIVOT", "Write an aggregate with a condition for each column."},
    {"unpivot", "UNPIVOT", "Join an array of structs, with UNNEST or inline."},
    {"sort by", "SORT BY", by_order},
    {"cluster by", "CLUSTER BY", by_order},
    {"distribute by", "DISTRIBUTE BY", by_order},
    {"order by all", "ORDER BY ALL", "List the columns."},
    {"with rollup", "WITH ROLLUP", "Write GROUP BY ROLLUP (a, b)."},
    {"with cube", "WITH CUBE", "Write GROUP BY CUBE (a, b)."},
    {"for system_time", "FOR SYSTEM_TIME AS OF", by_snapshot},
    {"version as of", "VERSION AS OF", by_snapshot},
    {"timestamp as of", "TIMESTAMP AS OF", by_snapshot},
    {"tablesample (", "TABLESAMPLE without a method", "Write TABLESAMPLE BERNOULLI (10) for ten percent."},
    {"percent )", "TABLESAMPLE with PERCENT", "Leave out the word PERCENT."},
    {"all by name", "BY NAME", by_position},
    {"distinct by name", "BY NAME", by_position},
    {"all corresponding", "CORRESPONDING", by_position},
    {"distinct corresponding", "CORRESPONDING", by_position},
    {"match_recognize (", "MATCH_RECOGNIZE", "Use window functions."},
    {"|>", "pipe syntax", "Write a SELECT with subqueries."},
    {"insert overwrite", "INSERT OVERWRITE", "Use DELETE and then INSERT, in a block."},
    {"struct <", "the type STRUCT<...>",
     "Make a composite type with CREATE TYPE, or write STRUCT(x AS name)."},
    {"array < struct", "the type STRUCT<...>", "Make a composite type with CREATE TYPE."},
    {"map <", "the type MAP<...>", "A map has the type jsonb."},
    {"string format", "CAST with FORMAT", "Use FORMAT_DATE, FORMAT_TIMESTAMP or FORMAT."},
    {"date format", "CAST with FORMAT", by_parse},
    {"datetime format", "CAST with FORMAT", by_parse},
    {"timestamp format", "CAST with FORMAT", by_parse},
    {"within record", "legacy SQL", by_google_sql},
    {"omit record", "legacy SQL", by_google_sql},
    {"group each", "legacy SQL", by_google_sql},
});

// The parser takes a clause's first words for aliases and names, and fails only after them.
constexpr size_t most_tokens_before_error = 5;

bool starts_with(Lexer text, std::string_view tokens) {
    Lexer wanted(tokens);
    for (Token token = wanted.next(); token.kind != TokenKind::end; token = wanted.next()) {
        if (!text.next().is(token.text))
            return false;
    }
    return true;
}

} // namespace

void refuse_unsupported_near(const StatementText &source, size_t offset) {
    Vector<Lexer> recent;
    for (Lexer lexer = source.typed_tokens();
         !lexer.rest().empty() && source.typed().size() - lexer.rest().size() <= offset; lexer.next()) {
        CHECK_FOR_INTERRUPTS();
        if (recent.size() > most_tokens_before_error)
            recent.erase(recent.begin());
        recent.push_back(lexer);
    }
    for (Lexer &place : recent) {
        const auto *clause = std::ranges::find_if(
            clauses, [&](const UnsupportedClause &one) { return starts_with(place, one.tokens); });
        if (clause != clauses.end())
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("%s is not supported", clause->name), errhint("%s", clause->hint),
                    errposition(source.typed_position(place.offset_of(place.next()))));
    }
}

} // namespace feature_ext::dialect
