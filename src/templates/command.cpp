#include "templates/command.h"

#include "dialect/actions.h"
#include "dialect/analyse.h"
#include "dialect/statement.h"
#include "pg/extension.h"
#include "pg/scoped_value.h"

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

using dialect::Edit;
using dialect::TokenKind;
using dialect::Tokens;

const Command *running = nullptr;

Node *resolve_variable(ParseState *state, ParamRef *reference) {
    return running->value_of(state, reference);
}

// The script's reading, with error positions that count from the start of the command. ErrorLocation moves
// them into the user's text.
dialect::ReadOptions reading_of(const Script &script) {
    dialect::ReadOptions reading = script.text().reading;
    reading.characters_before = 0;
    return reading;
}

Edit insertion(size_t offset, const char *text) {
    return {static_cast<int>(offset), static_cast<int>(offset), text, "block", false};
}

Edit replacement(const dialect::StatementText &source, const dialect::Token &token, const char *text) {
    const auto begin = static_cast<int>(token.text.data() - source.typed().data());
    return {begin, begin + static_cast<int>(token.text.size()), text, "block", false};
}

bool is_query(const Tokens &tokens) {
    return tokens[0].is_any({"select", "with", "values", "table"});
}

// Whether the statement can use variables. In other statements $n is not allowed, or is an argument of the
// function or prepared statement that is being created.
bool takes_variables(const Tokens &tokens, std::string_view statement) {
    return tokens[0].is("call") || (dialect::may_need_dialect(statement) &&
                                    !tokens[0].is_any({"prepare", "alter", "drop", "comment"}));
}

struct TokenRange {
    int first;
    int end;
};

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

// If the token names one of the extension's functions in a call, returns the argument that the function runs
// as SQL, which is the one named "sql" or "query". A parameter's value would become syntax there.
std::optional<TokenRange> sql_argument(const Tokens &tokens, int at) {
    const std::optional<Signature> function =
        tokens[at + 1].is("(") ? own_function_named(name_in(tokens[at])) : std::nullopt;
    if (!function)
        return std::nullopt;
    std::optional<TokenRange> found;
    const int close = tokens.partner(at + 1);
    for (int position = 0, first = at + 2, end = first; first < close; position++, first = ++end) {
        // A call with more arguments is to another function of the same name, such as PostgreSQL's
        // translate().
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

bool holds_code(const Node *statement) {
    return IsA(statement, DoStmt) || IsA(statement, CreateFunctionStmt) ||
           (IsA(statement, CopyStmt) && reinterpret_cast<const CopyStmt *>(statement)->is_program);
}

} // namespace

// CREATE VIEW and COPY analyse their query only as they run, and with no hook.
void supply_variables(dialect::Statement &statement, Node * /*reference*/) {
    if (running != nullptr && statement.root.state.p_paramref_hook == nullptr &&
        statement.source.typed() == running->sql())
        statement.root.state.p_paramref_hook = resolve_variable;
}

Command::Command(const Script &script, std::string_view part, Form form, const Parameters *parameters)
    : edited_(pnstrdup(part.data(), part.size()), reading_of(script)), source_(edited_),
      location_(script, part, edited_) {
    {
        const dialect::ErrorPositions unedited(&edited_);
        dialect::StatementText edited = edited_;
        edited.apply(find_edits(form, parameters));
        check_replacements(edited, parameter_edits_);
        edited_ = std::move(edited);
    }
    dialect::ReadOptions reading = edited_.reading();
    if (!dialect::may_need_dialect(sql()))
        reading.dialect = dialect::Dialect::off;
    source_ = dialect::StatementText(sql(), reading);
}

Vector<Edit> Command::find_edits(Form form, const Parameters *parameters) {
    const Tokens tokens(edited_, dialect::switches_of(edited_.reading().dialect));
    const bool is_expression = form == Form::condition || (form == Form::value && !is_query(tokens));
    const int last = tokens.count() - 1;
    is_literal_ = form == Form::value && last == (tokens[0].is("select") ? 1 : 0) &&
                  tokens[last].kind != TokenKind::variable;
    Vector<Edit> edits;
    if (is_expression)
        edits.push_back(insertion(0, "SELECT ("));
    int numbered = Tokens::none;
    Vector<TokenRange> sql_arguments; // of the calls around a token
    for (int at = 0; at < tokens.count(); at++) {
        CHECK_FOR_INTERRUPTS();
        std::erase_if(sql_arguments, [&](TokenRange argument) { return argument.end <= at; });
        if (const auto argument = parameters != nullptr ? sql_argument(tokens, at) : std::nullopt)
            sql_arguments.push_back(*argument);
        if (tokens[at].kind == TokenKind::parameter) {
            numbered = at;
        } else if (tokens[at].kind == TokenKind::variable) {
            if (!is_expression && !takes_variables(tokens, edited_.typed()))
                tokens.fail(at, "a variable cannot be used in this kind of statement",
                            "Use variables in queries, in statements that hold a query, and in CALL.");
            variable_names_.push_back(tokens[at].text);
            edits.push_back(replacement(edited_, tokens[at], psprintf(" $%zu ", variable_names_.size())));
        } else if (const char *text =
                       parameters != nullptr ? parameters->replacement(edited_, tokens, at) : nullptr) {
            if (std::ranges::any_of(sql_arguments, [&](TokenRange argument) { return argument.first <= at; }))
                tokens.fail(at, "a parameter cannot be used in an argument that is run as SQL",
                            "Write that SQL in dollar quotes, and pass the value on, as in parameters => "
                            "jsonb_build_object('day', $day).",
                            ERRCODE_FEATURE_NOT_SUPPORTED);
            parameter_edits_.push_back(edits.size());
            edits.push_back(replacement(edited_, tokens[at], text));
        }
    }
    if (numbered != Tokens::none && !variable_names_.empty())
        tokens.fail(numbered, "a block has no numbered parameters", "Set a variable, and write @name.");
    if (is_expression)
        edits.push_back(insertion(edited_.typed().size(), form == Form::condition ? ") IS TRUE" : ")"));
    return edits;
}

void Command::check_syntax() {
    const dialect::ErrorPositions positions(&source_);
    for (const RawStmt *raw : each<RawStmt>(dialect::parse(source_, dialect::Notices::suppress)))
        check_statement(raw->stmt);
}

void Command::check_statement(const Node *statement) const {
    if (IsA(statement, TransactionStmt))
        ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_TERMINATION),
                errmsg("a block or template cannot control transactions"),
                errhint("It takes effect as a whole or not at all. To undo a part, give that part a block "
                        "with an EXCEPTION handler."));
    if (IsA(statement, CopyStmt) && reinterpret_cast<const CopyStmt *>(statement)->filename == nullptr)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a block or template cannot copy to or from the client"),
                errhint("Run the COPY as a statement of its own."));
    if (!parameter_edits_.empty() && holds_code(statement))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a parameter cannot be used in a statement whose strings are run as code"),
                errhint("Create a function beforehand, and pass the parameter to it."));
}

Node *Command::value_of(ParseState *state, const ParamRef *reference) const {
    if (reference->number < 1 || std::cmp_greater(reference->number, variable_names_.size()))
        return nullptr;
    const std::string_view name = variable_names_[reference->number - 1];
    Const *value = variables_->get(name);
    if (value == nullptr)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_PARAMETER),
                errmsg("variable %s is not set", pnstrdup(name.data(), name.size())),
                errhint("Set it first, in this block or in one around it."),
                parser_errposition(state, reference->location));
    if (!SearchSysCacheExists1(TYPEOID, ObjectIdGetDatum(value->consttype)))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("the type of variable %s no longer exists", pnstrdup(name.data(), name.size())),
                parser_errposition(state, reference->location));
    value->location = reference->location;
    return as_node(value);
}

List *Command::plan(const Variables &variables, LastRun &last_run) {
    const dialect::ErrorPositions positions(&source_);
    variables_ = &variables;
    ParseState *caller = make_parsestate(nullptr);
    caller->p_paramref_hook = resolve_variable;
    Query *query = nullptr;
    with_value(running, this,
               [&] { query = last_run.analyse([&] { return dialect::analyse(source_, caller); }); });
    last_run.check_use(query, source_.parsed());
    return plan_analysed(query, source_.parsed());
}

QueryCompletion Command::execute(PlannedStmt *plan, DestReceiver *destination) {
    const dialect::ErrorPositions positions(&source_);
    QueryCompletion completion{};
    with_value(running, this, [&] { completion = run_planned(plan, source_.parsed(), destination); });
    return completion;
}

} // namespace feature_ext::templates
