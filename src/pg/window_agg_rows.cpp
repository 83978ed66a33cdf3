#include "pg/window_agg_rows.h"

#include "pg/memory.h"
#include "pg/nodes.h"

extern "C" {
#include <executor/executor.h>
#include <utils/lsyscache.h>
#include <utils/tuplestore.h>
}

namespace feature_ext {
namespace {

// How the private WindowObjectData begins.
struct WindowObjectHead {
    NodeTag type;
    WindowAggState *node;
};

// CREATE OPERATOR accepts a window function.
WindowObject window_of(FunctionCallInfo fcinfo) {
    if (!WindowObjectIsValid(fcinfo->context))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("window function %s requires an OVER clause", get_func_name(fcinfo->flinfo->fn_oid)));
    return PG_WINDOW_OBJECT();
}

} // namespace

WindowAggRows::WindowAggRows(FunctionCallInfo fcinfo)
    : window_(window_of(fcinfo)), node_(reinterpret_cast<WindowObjectHead *>(window_)->node),
      query_memory_(CurrentMemoryContext),
      row_memory_(new_context(CurrentMemoryContext, "feature_ext window arguments")) {
    for (const WindowFuncExprState *function : each<WindowFuncExprState>(node_->funcs)) {
        if (function->wfunc == castNode(WindowFunc, fcinfo->flinfo->fn_expr))
            arguments_ = function->args;
    }
}

bool WindowAggRows::enter_partition() {
    auto *entered = static_cast<bool *>(WinGetPartitionLocalMemory(window_, sizeof(bool)));
    if (*entered)
        return false;
    *entered = true;
#if PG_VERSION_NUM >= 180000
    // One tuplestore serves every partition, and clearing it rewinds its read pointers.
    for (Cursor &cursor : cursors_)
        cursor.position = -1;
#else
    cursor_count_ = 0;
#endif
    return true;
}

kernels::Frame WindowAggRows::frame(int options) {
    const int64 row = WinGetCurrentPosition(window_);
    const int64 size = WinGetPartitionRowCount(window_);
    kernels::Frame frame{row, {0, size}, {0, size}, {row, row}, false};

    if (options != node_->frameOptions) {
        if ((options & FRAMEOPTION_START_CURRENT_ROW) != 0)
            frame.rows.begin = row;
        if ((options & FRAMEOPTION_END_CURRENT_ROW) != 0)
            frame.rows.end = row + 1;
        return frame;
    }

    update_frame_bounds();
    frame.rows.begin = std::min(node_->frameheadpos, size);
    frame.rows.end = std::clamp(node_->frametailpos, frame.rows.begin, size);
    if ((options & FRAMEOPTION_EXCLUDE_CURRENT_ROW) != 0)
        frame.gap = {row, row + 1};
    else if ((options & FRAMEOPTION_EXCLUSION) != 0)
        frame.gap = {node_->groupheadpos, node_->grouptailpos};
    frame.gap_keeps_row = (options & FRAMEOPTION_EXCLUDE_TIES) != 0;
    return frame;
}

// WindowAgg finds the bounds of the frame and of the peer group only when a row of the frame is asked for.
// These rows lie far outside the partition, so nothing is fetched.
void WindowAggRows::update_frame_bounds() {
    bool is_null = false;
    WinGetFuncArgInFrame(window_, 0, PG_INT32_MAX, WINDOW_SEEK_HEAD, false, &is_null, nullptr);
    WinGetFuncArgInFrame(window_, 0, PG_INT32_MIN, WINDOW_SEEK_TAIL, false, &is_null, nullptr);
}

NullableDatum WindowAggRows::argument(int number, int64 position) {
    NullableDatum result;
    if (position == node_->currentpos) {
        result.value = WinGetFuncArgCurrent(window_, number, &result.isnull);
        return result;
    }

    Cursor &cursor = cursor_for(position);
    cursor.last_use = ++reads_;
    if (cursor.position != position)
        move(cursor, position);

    // One call may search millions of rows, so their arguments must not pile up in per-tuple memory.
    MemoryContextReset(row_memory_);
    const MemoryScope scope(row_memory_);
    ExprContext *context = node_->ss.ps.ps_ExprContext;
    context->ecxt_outertuple = cursor.row;
    result.value =
        ExecEvalExpr(static_cast<ExprState *>(list_nth(arguments_, number)), context, &result.isnull);
    return result;
}

// Takes the nearest cursor that need not go back. Reads that form n ascending sequences then use at most n
// cursors, each of which passes over the partition once.
WindowAggRows::Cursor &WindowAggRows::cursor_for(int64 position) {
    const std::span cursors(cursors_.data(), cursor_count_);
    Cursor *behind = nullptr;
    for (Cursor &cursor : cursors) {
        if (cursor.position <= position && (behind == nullptr || cursor.position > behind->position))
            behind = &cursor;
    }
    if (behind != nullptr)
        return *behind;
    if (cursor_count_ < cursors_.size())
        return add_cursor();

    const Cursor &nearest = *std::ranges::min_element(cursors, {}, &Cursor::position);
    Cursor &idlest = *std::ranges::min_element(cursors, {}, &Cursor::last_use);
    tuplestore_copy_read_pointer(node_->buffer, nearest.read_pointer, idlest.read_pointer);
    idlest.position = nearest.position;
    return idlest;
}

// The cursor starts on the current row, with nothing fetched.
WindowAggRows::Cursor &WindowAggRows::add_cursor() {
    Cursor &cursor = cursors_[cursor_count_++];
    if (cursor.row == nullptr) {
        const MemoryScope scope(query_memory_);
        cursor.row = ExecInitExtraTupleSlot(
            node_->ss.ps.state, node_->ss.ss_ScanTupleSlot->tts_tupleDescriptor, &TTSOpsMinimalTuple);
    }
    // A new pointer copies the current row's, whose place in a file is recorded only while another is active.
    tuplestore_select_read_pointer(node_->buffer, node_->current_ptr + 1);
    cursor.read_pointer = tuplestore_alloc_read_pointer(node_->buffer, EXEC_FLAG_BACKWARD);
    cursor.position = node_->currentpos;
    return cursor;
}

// No earlier row has been discarded, because the function's mark stays at the start of the partition.
void WindowAggRows::move(Cursor &cursor, int64 position) {
    CHECK_FOR_INTERRUPTS();
    const MemoryScope scope(query_memory_);
    const bool forward = position > cursor.position;
    tuplestore_select_read_pointer(node_->buffer, cursor.read_pointer);
    if (!tuplestore_skiptuples(node_->buffer, std::abs(position - cursor.position) - 1, forward) ||
        !tuplestore_gettupleslot(node_->buffer, forward, true, cursor.row))
        elog(ERROR, "unexpected end of window partition");
    cursor.position = position;
}

} // namespace feature_ext
