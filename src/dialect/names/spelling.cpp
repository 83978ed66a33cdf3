#include "dialect/names/spelling.h"

extern "C" {
#include <mb/pg_wchar.h>
}

namespace feature_ext::dialect {

bool SpellingChoice::offer(const char *candidate) {
    if (!same_name(name_, candidate))
        return false;
    if (strcmp(name_, candidate) == 0)
        exact_ = true;
    else
        others_ = lappend(others_, const_cast<char *>(candidate));
    return true;
}

void SpellingChoice::offer_all(const List *strings) {
    for (const String *candidate : each<String>(strings))
        offer(candidate->sval);
}

const char *SpellingChoice::choose(Statement &statement, int location) const {
    if (exact_ || others_ == NIL)
        return exact_ ? name_ : nullptr;
    statement.uses_dialect = true;
    const auto others = each<char>(others_);
    const auto rival =
        std::ranges::find_if(others, [&](const char *other) { return strcmp(other, others[0]) != 0; });
    if (rival == others.end())
        return others[0];
    const std::string_view typed = TypedNames(statement.source, location).next(name_);
    if (std::ranges::find(others, typed) == others.end())
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN), errmsg("name \"%s\" is ambiguous", typed.data()),
                errdetail("It could mean \"%s\" or \"%s\".", others[0], *rival),
                errhint("Write it in the case of one of them."), statement.position(location));
    return typed.data();
}

TypedNames::TypedNames(const StatementText &source, int location)
    : source_(source), lexer_(location < 0 ? Lexer("") : source.tokens_from(location)) {}

const char *TypedNames::next(const char *name) {
    int depth = 0;
    for (Token token = lexer_.next(); token.kind != TokenKind::end; token = lexer_.next()) {
        if (token.is_any({"(", "["}))
            depth++;
        else if (token.is_any({")", "]"}))
            depth = std::max(depth - 1, 0);
        else if (depth == 0 && token.is(","))
            break;
        const char *typed = depth == 0 ? source_.typed_name(token) : nullptr;
        // PostgreSQL cuts a long name short, but the key of a JSON object has no limit.
        if (typed != nullptr &&
            same_name(pnstrdup(typed, pg_mbcliplen(typed, static_cast<int>(strlen(typed)), NAMEDATALEN - 1)),
                      name))
            return typed;
    }
    return name;
}

} // namespace feature_ext::dialect
