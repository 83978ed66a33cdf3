// The kinds of rule that make up the dialect. pipeline.cpp lists the rules, in the order in which they run.
//
// - TokenRules edit the text into something that PostgreSQL's parser accepts. What has no equivalent there
//   becomes a marker (markers.h).
// - TreeRules restructure the raw parse tree. One that needs types or columns defers its work (deferred.h).
// - Query rules restructure the analysed query, which must end up as plain SQL that deparses.
// - CommandRules take the markers out of a utility statement when it runs.
//
// A new kind of statement must also be named in may_need_dialect (wrapper.h), or it is never wrapped.
#pragma once

#include "dialect/dialects.h"
#include "dialect/lexer.h"
#include "pg/nodes.h"

#include <span>
#include <utility>
#include <variant>

namespace feature_ext::dialect {

class StatementText;
class Tokens;
struct Statement;
struct Translation;

// Edits the tokens around the one at index `at`.
using TokenAction = void(Tokens &tokens, int at);

// Changes a raw node in place. Its children have been visited already.
using TreeAction = void(Statement &statement, Node *node);

// Changes one level of an analysed query in place. It is called only if the statement may have markers.
using QueryAction = void(Query *query);

// Gives the utility statements to run in place of this one, or NIL to leave it. It must not change `command`.
using CommandAction = List *(const Node *command);

// A kind of statement with a grammar of its own, whose text is replaced as a whole.
struct StatementRule {
    const char *construct; // its name in errors
    bool (*recognizes)(std::string_view text);
    const char *(*translate)(const StatementText &source);
};

struct TokenRule {
    std::variant<std::string_view, TokenKind>
        trigger;           // a word, operator or punctuation, or any token of a kind
    const char *construct; // its name in errors
    TokenAction *apply;
    bool Switches::*only_with = nullptr;
    bool starts_clause = false; // the trigger opens a clause of SELECT; only among fallback_token_rules
    bool is_foreign = true;     // false if some supported version of PostgreSQL has the construct

    bool is_triggered_by(const Token &token, const Switches &switches) const {
        const auto *spelling = std::get_if<std::string_view>(&trigger);
        return (spelling != nullptr ? token.is(*spelling)
                                    : token.kind == *std::get_if<TokenKind>(&trigger)) &&
               (only_with == nullptr || switches.*only_with);
    }
};

struct TreeRule {
    NodeTag node;
    TreeAction *apply;
    bool Switches::*only_with = nullptr;
};

struct CommandRule {
    NodeTag node;
    CommandAction *expand;
};

} // namespace feature_ext::dialect
