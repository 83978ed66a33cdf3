#include "templates/typed_block.h"

#include "dialect/actions.h"
#include "pg/citus.h"
#include "templates/interpreter.h"

extern "C" {
#include <commands/defrem.h>
#include <tcop/utility.h>
#include <utils/builtins.h>
}

namespace feature_ext::templates {
namespace {

std::optional<ScriptText> block_in(const Node *statement) {
    if (!IsA(statement, DoStmt))
        return std::nullopt;
    const char *sql = nullptr;
    std::optional<dialect::ReadOptions> reading;
    for (DefElem *option : each<DefElem>(reinterpret_cast<const DoStmt *>(statement)->args)) {
        if (strcmp(option->defname, "as") == 0)
            sql = defGetString(option);
        else
            reading = dialect::read_wrapper_label(defGetString(option));
    }
    if (sql == nullptr || !reading)
        return std::nullopt;
    return ScriptText{sql, *reading, GetUserId(), nullptr, false};
}

void run_block(const ScriptText &text, DestReceiver *destination, QueryCompletion *completion) {
    // Only the simple protocol describes the rows after the statement has begun to run.
    DestReceiver *client = destination->mydest == DestRemote ? destination : nullptr;
    const RunResult result = run_script({text, Script::Inclusions::required}, nullptr, nullptr, client);
    if (result.selected_count && client == nullptr)
        ereport(NOTICE, errmsg("the rows of the block's SELECT were discarded"),
                errdetail("A block returns rows only when a client sends it over the simple query protocol."),
                errhint("Have the block write them to a table."));
    if (completion != nullptr)
        SetQueryCompletion(completion, result.selected_count && client != nullptr ? CMDTAG_SELECT : CMDTAG_DO,
                           result.selected_count.value_or(0));
}

} // namespace

const char *translate_block(const dialect::StatementText &source) {
    const char *sql = source.typed().data();
    check_script({{sql, source.reading(), InvalidOid, nullptr, false}, Script::Inclusions::left_out},
                 nullptr);
    return psprintf("DO %s LANGUAGE \"%s\"", quote_literal_cstr(sql),
                    dialect::wrapper_label(source.reading()).data());
}

void initialize() {
    dialect::bounds_since_last_run = LastRun::bounds_for_clause;
}

void run_if_block(const UtilityCall &call, NextUtility next) {
    if (const std::optional<ScriptText> text = block_in(call.statement()))
        citus::in_transaction_block([&] { run_block(*text, call.destination, call.completion); });
    else
        next(call);
}

} // namespace feature_ext::templates
