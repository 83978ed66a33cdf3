#include "dialect/changed_setting.h"

#include "dialect/analyse.h"
#include "dialect/setting.h"
#include "dialect/tools.h"

extern "C" {
#include <access/xact.h>
#include <parser/parser.h>
#include <tcop/pquery.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::dialect {
namespace {

// All statements of a message have one start time, and the first that is analysed shows its text.
struct {
    TimestampTz start = 0;
    const char *text = nullptr; // null unless it is a client's
    Dialect dialect = Dialect::off;
    // Some commands call the analysis hook again for the query that they hold.
    int checked_location = 0;
} message;

// Between off and on, a statement either keeps its meaning or fails.
bool may_differ_in_meaning(Dialect first, Dialect second) {
    return first != second && std::max(first, second) > Dialect::on;
}

bool means_same(const char *text, const ParseState *state, const Query *query) {
    StatementText source(text, {current_dialect(), standard_conforming_strings, -1});
    const ErrorPositions positions(&source);
    PushActiveSnapshot(GetTransactionSnapshot());
    Query *other = analyse(source, state);
    PopActiveSnapshot();
    other->stmt_len = query->stmt_len;
    return equal(other, query);
}

} // namespace

void note_start_of_message(const ParseState *state, const Query *query) {
    const TimestampTz start = GetCurrentStatementStartTimestamp();
    if (start == message.start)
        return;
    const bool is_clients = MyBackendType == B_BACKEND && ActivePortal == nullptr;
    message = {start, is_clients ? state->p_sourcetext : nullptr, current_dialect(), query->stmt_location};
}

void check_means_same_after_change(const ParseState *state, const Query *query) {
    if (!may_differ_in_meaning(message.dialect, current_dialect()) || state->p_sourcetext != message.text ||
        query->stmt_location <= message.checked_location)
        return;
    message.checked_location = query->stmt_location;
    const char *start = state->p_sourcetext + query->stmt_location;
    const char *text = query->stmt_len > 0 ? pnstrdup(start, query->stmt_len) : start;
    if (may_need_dialect(text) && !session_belongs_to_tool() && !means_same(text, state, query))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("statement is in the same string as a change of feature_ext.dialect"),
                errdetail("It has been read with the setting \"%s\", and \"%s\" reads it differently.",
                          switches_of(message.dialect).name, switches_of(current_dialect()).name),
                errhint("Send the change by itself. With psql, give it a -c option of its own."));
}

} // namespace feature_ext::dialect
