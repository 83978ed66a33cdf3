#include "templates/sql_arguments.h"

#include "pg/extension.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/pg_proc.h>
#include <funcapi.h>
#include <parser/scansup.h>
#include <utils/catcache.h>
#include <utils/syscache.h>
}

namespace feature_ext::templates {
namespace {

using dialect::TokenKind;
using dialect::Tokens;

const char *name_in(const dialect::Token &token) {
    if (token.kind == TokenKind::word)
        return downcase_identifier(token.text.data(), static_cast<int>(token.text.size()), false, true);
    const bool is_quoted = token.kind == TokenKind::quoted_name || token.kind == TokenKind::backtick_name;
    return is_quoted ? pnstrdup(token.text.data() + 1, token.text.size() - 2) : "";
}

bool names_sql(std::string_view argument) {
    return argument == "sql" || argument == "query";
}

struct Signature {
    int sql_position;
    int arguments;
};

std::optional<Signature> own_function_named(const char *name) {
    if (strlen(name) >= NAMEDATALEN)
        return std::nullopt;
    std::optional<Signature> found;
    CatCList *functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
    for (CatCTup *member : std::span(functions->members, functions->n_members)) {
        const auto &function = *reinterpret_cast<Form_pg_proc>(GETSTRUCT(&member->tuple));
        if (function.pronamespace != own_schema())
            continue;
        Oid *types = nullptr;
        char **names = nullptr;
        char *modes = nullptr;
        get_func_arg_info(&member->tuple, &types, &names, &modes);
        for (int position = 0; names != nullptr && position < function.pronargs; position++) {
            if (names_sql(names[position]))
                found = {position, function.pronargs};
        }
    }
    ReleaseSysCacheList(functions);
    return found;
}

} // namespace

std::optional<TokenRange> sql_argument(const Tokens &tokens, int at) {
    const std::optional<Signature> function =
        tokens[at + 1].is("(") ? own_function_named(name_in(tokens[at])) : std::nullopt;
    if (!function)
        return std::nullopt;
    std::optional<TokenRange> found;
    const int close = tokens.partner(at + 1);
    for (int position = 0, first = at + 2, end = first; first < close; position++, first = ++end) {
        // Then it is a namesake, such as PostgreSQL's translate().
        if (position == function->arguments)
            return std::nullopt;
        while (end < close && !tokens[end].is(","))
            end = tokens.after(end);
        const bool has_name = tokens[first + 1].is_any({"=>", ":=", ":"});
        if (has_name ? names_sql(name_in(tokens[first])) : position == function->sql_position)
            found = {first, end};
    }
    return found;
}

} // namespace feature_ext::templates
