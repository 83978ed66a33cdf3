// One statement, value or condition of a script, as SQL that the dialect can read: parameters are replaced by
// their values, and each @variable by a $n that becomes a constant of the variable's type.
#pragma once

#include "pg/parser.h"
#include "pg/statements.h"
#include "templates/last_run.h"
#include "templates/parameters.h"
#include "templates/script.h"
#include "templates/variables.h"

namespace feature_ext::templates {

// A Command allocates in the current memory context. While it is in scope, errors point into the user's text.
class Command {
public:
    enum class Form { statement, value, condition };

    // Without parameters, $name is left alone.
    Command(const Script &script, std::string_view part, Form form, const Parameters *parameters);

    // Parses the command, without looking up any name.
    void check_syntax();

    // Analyses, rewrites and plans the command. Returns a list of PlannedStmt, which rules can make empty or
    // long.
    List *plan(const Variables &variables, LastRun &last_run);

    QueryCompletion execute(PlannedStmt *plan, DestReceiver *destination);

    // Whether a value is one bare constant, such as 'text' or NULL.
    bool is_literal() const { return is_literal_; }

    // These two serve the parser hooks that replace each $n by its variable's value.
    Node *value_of(ParseState *state, const ParamRef *reference) const;
    const char *sql() const { return edited_.parsed(); }

private:
    Vector<dialect::Edit> find_edits(Form form, const Parameters *parameters);
    void check_statement(const Node *statement) const;

    dialect::StatementText edited_; // from the user's text to SQL
    dialect::StatementText source_; // from that to what PostgreSQL's parser accepts
    ErrorLocation location_;
    Vector<size_t> parameter_edits_;
    Vector<std::string_view> variable_names_; // of $1, $2 and so on
    const Variables *variables_ = nullptr;
    bool is_literal_ = false;
};

} // namespace feature_ext::templates
