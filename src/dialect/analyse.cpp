#include "dialect/analyse.h"

#include "dialect/actions.h"
#include "dialect/functional_notation.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/names/columns.h"
#include "dialect/names/typed_case.h"
#include "dialect/pipeline.h"
#include "dialect/session_declarations.h"
#include "dialect/tools.h"
#include "pg/citus.h"
#include "pg/copy.h"

extern "C" {
#include <parser/parse_param.h>
}

namespace feature_ext::dialect {
namespace {

bool analyses_query_later(Node *statement) {
    if (!IsA(statement, ViewStmt) && !IsA(statement, CopyStmt) && !IsA(statement, PrepareStmt))
        return false;
    // A wrapper would hide what PostgreSQL must refuse.
    const Node *held = *held_statement(statement);
    return held != nullptr && (copy_takes_merge || !IsA(statement, CopyStmt) || !IsA(held, MergeStmt));
}

const RangeVar *created_from_query(Node *statement) {
    if (IsA(statement, ViewStmt))
        return castNode(ViewStmt, statement)->view;
    const IntoClause *into = IsA(statement, CreateTableAsStmt) ? castNode(CreateTableAsStmt, statement)->into
                             : IsA(statement, SelectStmt)      ? castNode(SelectStmt, statement)->intoClause
                                                               : nullptr;
    return into != nullptr ? into->rel : nullptr;
}

bool creates_view(Node *statement) {
    return IsA(statement, ViewStmt) || (IsA(statement, CreateTableAsStmt) &&
                                        castNode(CreateTableAsStmt, statement)->objtype == OBJECT_MATVIEW);
}

// Returns the last statement, and adds those before it to `declarations`. They must all be declarations.
RawStmt *after_declarations(const StatementText &source, const List *statements, List *&declarations) {
    const auto all = each<RawStmt>(statements);
    if (all.empty() || !std::ranges::all_of(all.first(all.size() - 1), [&](const RawStmt *raw) {
            return add_declarations(declarations, source, raw);
        }))
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                errmsg("expected one statement, but the text holds %d", list_length(statements)));
    // Callers know only the typed text, which may be shorter.
    if (all.size() > 1)
        all.back()->stmt_location = all.back()->stmt_len = 0;
    return all.back();
}

Node *held_query_wrapper(const StatementText &source) {
    const char *label = psprintf("%s%s", held_query_prefix.data(), wrapper_label(source.reading()).data());
    auto *select = makeNode(SelectStmt);
    select->targetList = list_of(make_target(string_constant(source.typed().data(), -1), label));
    return as_node(select);
}

enum class Walk { first, second };

void apply_rules_to(Statement &statement, Node *node, Walk which) {
    const NodeTag type = nodeTag(node);
    for (const TreeRule &rule :
         which == Walk::first ? pipeline.first_tree_rules : pipeline.second_tree_rules) {
        // An earlier rule may have deferred the node.
        if (rule.node == type && nodeTag(node) == type &&
            (rule.only_with == nullptr || statement.switches->*rule.only_with))
            rule.apply(statement, node);
    }
}

// Rules count a call's arguments without those after WITHIN GROUP, so they would miss such an aggregate.
bool calls_users_ordered_set(const Node *node) {
    const char *name = unqualified_function(node);
    const auto *call = reinterpret_cast<const FuncCall *>(node);
    return name != nullptr && call->agg_within_group &&
           has_users_function(name, list_length(call->args) + list_length(call->agg_order));
}

void apply_tree_rules(Statement &statement, Node *tree, Walk which) {
    walk(tree, [&](Node *node, const WithScope &scope) {
        statement.scope = &scope;
        if (which == Walk::second && may_be_field_or_cast(statement, node)) {
            const FuncCall as_typed = *castNode(FuncCall, node);
            const bool used_dialect = std::exchange(statement.uses_dialect, false);
            apply_rules_to(statement, node, which);
            keep_call_if_changed(statement, node, as_typed,
                                 std::exchange(statement.uses_dialect, used_dialect));
        } else if (!calls_users_ordered_set(node)) {
            apply_rules_to(statement, node, which);
        }
    });
    statement.scope = nullptr;
}

void refuse_marker(Statement &statement, Node *node) {
    if (const char *construct = marked_construct(unqualified_function(node)))
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("%s is not allowed here", construct),
                statement.position(castNode(FuncCall, node)->location));
}

const RangeVar *altered_table(Node *statement) {
    return IsA(statement, AlterTableStmt) ? castNode(AlterTableStmt, statement)->relation
           : IsA(statement, RenameStmt)   ? castNode(RenameStmt, statement)->relation
           : IsA(statement, IndexStmt)    ? castNode(IndexStmt, statement)->relation
                                          : nullptr;
}

// Citus sends such a command to the workers as text, which they read as plain PostgreSQL.
void check_means_same_on_shards(Node *statement, const Node *as_parsed) {
    const Oid table = look_up_table(altered_table(statement));
    if (citus::manages_table(table) && !equal(statement, as_parsed))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot use the dialect's types or spellings in a command on Citus table \"%s\"",
                       altered_table(statement)->relname),
                errdetail("The workers read the command as plain PostgreSQL."),
                errhint("Write PostgreSQL's own type names, such as text and timestamptz, and names in their "
                        "exact case."));
}

// Goes down through EXPLAIN, DECLARE and CREATE TABLE AS to the query that they analysed.
void finish(Statement &statement, Query *query, const TypedCase &typed_case) {
    if (query->commandType != CMD_UTILITY)
        return finish_query(statement, query, typed_case);
    Node **held = held_statement(query->utilityStmt);
    if (held == nullptr || *held == nullptr || !IsA(*held, Query))
        return;
    finish(statement, castNode(Query, *held), typed_case);
    if (IsA(query->utilityStmt, CreateTableAsStmt)) {
        auto &view_query = castNode(CreateTableAsStmt, query->utilityStmt)->into->viewQuery;
        if (view_query != nullptr)
            view_query = reinterpret_cast<std::remove_reference_t<decltype(view_query)>>(copy_node(*held));
    }
}

bool infers_parameter_types(const ParseState *caller) {
    ParseState inferring{};
    setup_parse_variable_parameters(&inferring, nullptr, nullptr);
    return caller->p_coerce_param_hook == inferring.p_coerce_param_hook;
}

} // namespace

void refuse_typed_marker(Statement &statement, Node *node) {
    if (statement.source.is_typed(castNode(FuncCall, node)->location))
        refuse_marker(statement, node);
}

// The user's expressions become a marker's arguments, where the parser accepts more than an expression.
void refuse_call_syntax(Statement &statement, Node *node) {
    const char *construct = marked_construct(unqualified_function(node));
    if (construct == nullptr)
        return;
    const auto *marker = castNode(FuncCall, node);
    const bool has_name = std::ranges::any_of(each<Node>(marker->args), [&](Node *argument) {
        return IsA(argument, NamedArgExpr) && statement.source.is_typed(exprLocation(argument));
    });
    if (has_name || marker->func_variadic || marker->agg_distinct)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                errmsg("%s is not allowed in %s",
                       has_name                ? "a named argument"
                       : marker->func_variadic ? "VARIADIC"
                                               : "DISTINCT",
                       construct),
                statement.position(marker->location));
}

Statement::Statement(const StatementText &source, const ParseState *caller)
    : source(source), switches(&switches_of(source.reading().dialect)),
      caller(caller), root{*make_parsestate(nullptr), this} {
    root.state.p_sourcetext = source.parsed();
    if (caller == nullptr)
        return;
    root.state.p_queryEnv = caller->p_queryEnv;
    root.state.p_pre_columnref_hook = caller->p_pre_columnref_hook;
    root.state.p_post_columnref_hook = caller->p_post_columnref_hook;
    root.state.p_paramref_hook = caller->p_paramref_hook;
    root.state.p_coerce_param_hook = caller->p_coerce_param_hook;
    root.state.p_ref_hook_state = caller->p_ref_hook_state;
}

void Statement::count_expansion(int location) {
    constexpr int most_expansions = 20'000;
    if (expansion != nullptr)
        return expansion->user.count_expansion(-1);
    if (++expansions > most_expansions)
        ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                errmsg("aliases, variables and temporary functions are expanded more than %d times",
                       most_expansions),
                errhint("Compute some of the values in a subquery."), position(location));
}

Statement &Statement::of(ParseState *state) {
    while (state->parentParseState != nullptr)
        state = state->parentParseState;
    return *reinterpret_cast<Root *>(state)->statement;
}

Query *analyse(StatementText &source, const ParseState *caller, AnalysedPart part,
               const Expansion *expansion) {
    const List *statements =
        parse(source, part == AnalysedPart::held_query ? Notices::suppress : Notices::send);
    List *declarations = expansion != nullptr ? list_copy(expansion->declaration.visible)
                         : caller != nullptr && switches_of(source.reading().dialect).bigquery_syntax
                             ? session_declarations()
                             : NIL;
    RawStmt *raw = after_declarations(source, statements, declarations);
    const RangeVar *stored_in = created_from_query(raw->stmt);
    const bool stores_query = creates_view(raw->stmt);
    if (part == AnalysedPart::held_query)
        raw->stmt = *held_statement(raw->stmt);

    Statement statement(source, caller);
    statement.stored_in = stored_in;
    statement.stores_query = stores_query;
    statement.declarations = declarations;
    statement.expansion = expansion;
    TypedCase typed_case;
    if (source.reading().dialect != Dialect::off && is_walkable(raw->stmt)) {
        if (source.reading().dialect != Dialect::on && reads_only_catalogs(raw->stmt))
            statement.switches = &switches_of(Dialect::on);
        if (analyses_query_later(raw->stmt))
            *held_statement(raw->stmt) = held_query_wrapper(source);
        else
            typed_case.read(source, raw->stmt);
        statement.uses_dialect = std::ranges::any_of(source.edits(), &Edit::is_foreign);
        const Node *as_parsed = altered_table(raw->stmt) != nullptr ? copy_node(raw->stmt) : nullptr;
        apply_tree_rules(statement, raw->stmt, Walk::first);
        apply_tree_rules(statement, raw->stmt, Walk::second);
        if (as_parsed != nullptr)
            check_means_same_on_shards(raw->stmt, as_parsed);
        if (!source.edits().empty())
            walk(raw->stmt, [&](Node *node, const WithScope &) { refuse_marker(statement, node); });
        install_column_hooks(&statement.root.state);
    }

    ParseState *state = &statement.root.state;
    Query *query = transformTopLevelStmt(state, raw);
    if (caller != nullptr && infers_parameter_types(caller))
        check_variable_parameters(state, query);
    // This checks the number of columns and closes the target table. It frees what it is given, hence the
    // copy.
    free_parsestate(make<ParseState>(*state));
    finish(statement, query, typed_case);
    return query;
}

} // namespace feature_ext::dialect
