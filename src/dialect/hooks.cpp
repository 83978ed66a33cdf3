#include "dialect/hooks.h"

#include "dialect/changed_setting.h"
#include "dialect/declarations.h"
#include "dialect/embedded_text.h"
#include "dialect/markers.h"
#include "dialect/pipeline.h"
#include "dialect/raw_tree.h"
#include "dialect/session_declarations.h"
#include "dialect/setting.h"
#include "dialect/tools.h"

extern "C" {
#include <access/xact.h>
#include <commands/prepare.h>
#include <parser/parser.h>
#include <tcop/utility.h>
#include <utils/guc.h>
}

namespace feature_ext::dialect {
namespace {

bool message_is_unchecked = false;

void check_wrapper_syntax(const RawStmt *raw) {
    const Node *statement = raw->stmt;
    if (!IsA(statement, SelectStmt))
        return;
    const List *targets = reinterpret_cast<const SelectStmt *>(statement)->targetList;
    const ResTarget *target = list_length(targets) == 1 ? nth<ResTarget>(targets, 0) : nullptr;
    if (target == nullptr || target->name == nullptr)
        return;
    const char *text = string_in(target->val);
    const std::optional<ReadOptions> reading = read_wrapper_label(target->name);
    if (!reading || text == nullptr)
        return;
    StatementText source(psprintf("%s%s", text, raw->stmt_len > 0 ? ";" : ""), *reading);
    const ErrorPositions positions(&source);
    parse(source, Notices::suppress);
}

void check_message_syntax(const char *message) {
    MemoryContext scratch = new_context(CurrentMemoryContext, "dialect syntax check");
    MemoryContext per_statement = new_context(scratch, "dialect syntax check of a statement");
    {
        const MemoryScope scope(scratch);
        const List *statements = parse_plain(message, standard_conforming_strings, Notices::suppress);
        MemoryContextSwitchTo(per_statement);
        for (const RawStmt *statement : each<RawStmt>(statements)) {
            check_wrapper_syntax(statement);
            MemoryContextReset(per_statement);
        }
    }
    MemoryContextDelete(scratch);
}

struct Analysed {
    Query *query;
    StatementText source;
};

Analysed analyse_embedded(const EmbeddedText &embedded, const ParseState *caller) {
    StatementText source(embedded.text, embedded.reading);
    const ErrorPositions positions(&source);
    Query *query = analyse(source, caller, embedded.part);
    // PostgreSQL has taken the outer statement for a SELECT, and would not start or end the transaction after
    // it.
    if (query->utilityStmt != nullptr && IsA(query->utilityStmt, TransactionStmt))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("feature_ext.query cannot control transactions"),
                errhint("Send the statement by itself."));
    return {query, source};
}

// pg_stat_statements finds the constants to hide by their place in the caller's text, with PostgreSQL's
// scanner.
void jumble_again(const ParseState *state, Query *query, const EmbeddedText &embedded,
                  const StatementText &source, JumbleState *jumble) {
    const JumbleState *fresh = jumble_query(query, state->p_sourcetext);
    if (jumble == nullptr)
        return;
    *jumble = fresh != nullptr ? *fresh : JumbleState{};
    if (embedded.is_verbatim && source.edits().empty()) {
        for (LocationLen &constant : std::span(jumble->clocations, jumble->clocations_count))
            constant.location += embedded.location;
    } else if (strcmp(state->p_sourcetext, source.parsed()) != 0) {
        jumble->clocations_count = 0;
    }
}

void replace_with_embedded(ParseState *state, Query *query, JumbleState *jumble) {
    const char *text = state->p_sourcetext;
    std::optional<EmbeddedText> embedded = text_in_wrapper(query, text);
    const bool is_wrapper = embedded.has_value();
    if (!is_wrapper)
        embedded = text_in_call(query, text, {Dialect::off, standard_conforming_strings});
    if (!embedded)
        return;
    Analysed result = analyse_embedded(*embedded, state);

    // The relay wraps a call of feature_ext.query like any other SELECT.
    if (is_wrapper && embedded->is_verbatim && result.source.edits().empty()) {
        if (std::optional<EmbeddedText> call =
                text_in_call(result.query, embedded->text, embedded->reading)) {
            call->location += embedded->location;
            embedded = call;
            result = analyse_embedded(*call, state);
        }
    }

    const bool has_location = embedded->location >= 0;
    result.query->stmt_location = has_location ? embedded->location : query->stmt_location;
    result.query->stmt_len = has_location ? embedded->length : query->stmt_len;
    *query = *result.query;
    jumble_again(state, query, *embedded, result.source, jumble);
}

// CREATE TEMP FUNCTION is parsed as a cursor's declaration.
CommandTag tag_of(Node *command) {
    return IsA(command, DeclareCursorStmt) &&
                   is_marker_name(castNode(DeclareCursorStmt, command)->portalname, function_construct)
               ? CMDTAG_CREATE_FUNCTION
               : CreateCommandTag(command);
}

// A rule may turn one command into several.
void run_expanded(const UtilityCall &call, NextUtility next) {
    List *commands = NIL;
    for (const CommandRule &rule : pipeline.command_rules) {
        if (commands == NIL && rule.node == nodeTag(call.statement()))
            commands = rule.expand(call.statement());
    }
    if (commands == NIL)
        next(call);
    QueryCompletion *completion = call.completion;
    for (Node *command : each<Node>(commands)) {
        PlannedStmt part = *call.plan;
        part.utilityStmt = command;
        // Every hook must see it, and a table may have more markers. A completion can be set only once.
        ProcessUtility(&part, call.text, false, call.context, call.parameters, call.environment,
                       call.destination, std::exchange(completion, nullptr));
        CommandCounterIncrement();
    }
}

} // namespace

void initialize() {
    define_setting();
    define_declarations_setting();
    is_setting = [](std::string_view name) {
        std::array<char, NAMEDATALEN> terminated{};
        name.copy(terminated.data(), terminated.size() - 1);
        return GetConfigOption(terminated.data(), true, false) != nullptr;
    };
}

void unwrap_query(ParseState *state, Query *query, JumbleState *jumble) {
    note_start_of_message(state, query);
    // A tool's text will not be read in the dialect that its wrappers name.
    if (std::exchange(message_is_unchecked, false) && !session_belongs_to_tool())
        check_message_syntax(state->p_sourcetext);
    // EXPLAIN and others call the hook again as they run, with a fresh state, on a query that must keep its
    // kind.
    if (state->p_next_resno == 2)
        replace_with_embedded(state, query, jumble);
    check_means_same_after_change(state, query);
}

void run_unwrapped(const UtilityCall &call, NextUtility next) {
    const std::optional<EmbeddedText> embedded =
        embedded_text_at(call.text, call.plan->stmt_location, call.plan->stmt_len);
    if (!embedded) {
        run_expanded(call, next);
        return;
    }

    // The tree's locations count the parsed text, which only parsing again can give back.
    StatementText source(embedded->text, embedded->reading);
    const ErrorPositions positions(&source);
    Node *parsed = nth<RawStmt>(parse(source, Notices::suppress), 0)->stmt;
    const PrepareStmt *prepare = IsA(parsed, PrepareStmt) ? castNode(PrepareStmt, parsed) : nullptr;
    PlannedStmt whole_text = *call.plan;
    whole_text.stmt_location = 0;
    whole_text.stmt_len = 0;
    const CommandTag tag = tag_of(call.statement());
    UtilityCall unwrapped = call.with_plan(&whole_text);
    unwrapped.text = source.parsed();
    run_expanded(unwrapped, next);
    // Without a tag of its own, the command would report the wrapper's, which is SELECT.
    if (call.completion != nullptr && call.completion->commandTag == CMDTAG_UNKNOWN)
        SetQueryCompletion(call.completion, tag, 0);
    if (prepare != nullptr)
        FetchPreparedStatement(prepare->name, true)->plansource->commandTag =
            CreateCommandTag(prepare->query);
}

void check_before_next_statement(bool wanted) {
    message_is_unchecked = wanted;
}

bool error_position_is_clients() {
    return ErrorPositions::innermost() != nullptr;
}

} // namespace feature_ext::dialect
