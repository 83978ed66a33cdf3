#include "relay/command_tag.h"

#include "dialect/lexer.h"

extern "C" {
#include <parser/parser.h>
}

namespace feature_ext::relay {

std::string_view tag_for_no_rows(CmdType command) {
    switch (command) {
    case CMD_INSERT:
        return "INSERT 0 0";
    case CMD_UPDATE:
        return "UPDATE 0";
    case CMD_DELETE:
        return "DELETE 0";
    default:
        return fallback_tag;
    }
}

CmdType command_of(std::string_view statement) {
    dialect::Lexer lexer(statement, {standard_conforming_strings});
    dialect::Token verb = lexer.next();
    if (verb.is("with")) {
        // The statement itself starts after the bracket that closes a query, unlike one that closes its
        // columns.
        int depth = 0;
        for (bool follows_bracket = false; verb.kind != dialect::TokenKind::end; verb = lexer.next()) {
            if (follows_bracket && !verb.is_any({"as", ","}))
                break;
            depth += static_cast<int>(verb.is("(")) - static_cast<int>(verb.is(")"));
            follows_bracket = depth == 0 && verb.is(")");
        }
    }
    if (verb.is("insert"))
        return CMD_INSERT;
    if (verb.is("update"))
        return CMD_UPDATE;
    return verb.is("delete") ? CMD_DELETE : CMD_SELECT;
}

} // namespace feature_ext::relay
