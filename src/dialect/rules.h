// How a construct joins the dialect. A statement goes through three stages, and a file under constructs/
// registers a rule for each stage that it needs, by defining a constant:
//
//     const Registered<TokenRule> spelling({.construct = "QUALIFY", .trigger = "qualify", .apply = mark});
//
// 1. TokenRules edit the text into something that PostgreSQL's parser accepts. What has no equivalent there
//    becomes a marker (markers.h).
// 2. TreeRules restructure the raw parse tree. One that needs types or columns defers its work (deferred.h).
// 3. QueryRules restructure the analysed query, which must end up as plain SQL that deparses.
//
// A utility statement has no third stage. CommandRules take its markers away when it runs.
//
// A new kind of statement must also be named in may_need_dialect (wrapper.h), or it is never wrapped.
//
// Rules of one stage must not depend on each other's order.
#pragma once

#include "dialect/dialects.h"
#include "dialect/lexer.h"
#include "pg/nodes.h"

#include <utility>

namespace feature_ext::dialect {

class Source;
class Tokens;
struct Statement;

// A kind of statement with a grammar of its own. Its text is replaced as a whole, and no TokenRule sees it.
struct StatementRule {
    const char *construct;
    bool (*recognizes)(std::string_view text);
    const char *(*translate)(const Source &source);
};

struct TokenRule {
    enum class When {
        always,      // even if PostgreSQL's parser accepts the text as it stands
        if_rejected, // only if it does not
        afterwards,  // likewise, once the other rules have claimed their keywords
    };

    const char *construct;                   // its name in errors
    std::string_view trigger = {};           // the word, operator or punctuation at which it applies,
    TokenKind trigger_kind = TokenKind::end; // or else the kind of token
    When when = When::if_rejected;
    bool Switches::*only_with = nullptr;
    bool starts_clause = false; // the trigger opens a clause of SELECT; see Tokens::mark_clause
    bool is_foreign = true;     // false if some supported version of PostgreSQL has the construct
    void (*apply)(Tokens &tokens, int at);

    bool is_triggered_by(const Token &token, const Switches &switches) const {
        return (trigger.empty() ? token.kind == trigger_kind : token.is(trigger)) &&
               (only_with == nullptr || switches.*only_with);
    }
};

// Is applied to each node of one type, after the node's children.
struct TreeRule {
    NodeTag node;
    bool Switches::*only_with = nullptr;
    bool comes_first = false; // sees the statement as it was parsed, before any other TreeRule
    bool sees_result = false; // comes after the node's other rules, and restructures nothing
    void (*apply)(Statement &statement, Node *node);
};

// Is applied to each level of a query that has markers, innermost first.
struct QueryRule {
    // Each turn goes through the whole statement.
    enum class Turn {
        early, // sees each SELECT in one piece, and adds no level
        usual,
        late, // sees the levels that other rules have added
    };

    Turn turn = Turn::usual;
    void (*apply)(Query *query);
};

// Is applied to a utility statement of one type as it is about to run. It gives the statements to run in its
// place, or NIL if there is no marker of its own. The statement must not be changed.
struct CommandRule {
    NodeTag node;
    List *(*expand)(const Node *command);
};

// A rule that adds itself to the list of its kind when the library is loaded.
template <typename Rule>
class Registered : public Rule {
public:
    explicit Registered(const Rule &rule) noexcept : Rule(rule), next_(std::exchange(first, this)) {}

    template <typename Visit>
    static void for_each(const Visit &visit) {
        for (const Registered *rule = first; rule != nullptr; rule = rule->next_)
            visit(static_cast<const Rule &>(*rule));
    }

private:
    static inline const Registered *first = nullptr;
    const Registered *next_;
};

} // namespace feature_ext::dialect
