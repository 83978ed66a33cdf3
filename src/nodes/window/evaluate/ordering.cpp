#include "nodes/window/evaluate/ordering.h"

#include "nodes/window/node_spec.h"
#include "pg/expressions.h"

extern "C" {
#include <catalog/pg_operator.h>
}

namespace feature_ext::window {
namespace {

Vector<SortKey> sort_keys_of(const WindowClause *window, Types types, int position_column,
                             const ScanState *node) {
    List *position = NodeSpec::of(castNode(CustomScan, node->ps.plan)).position;
    Vector<SortKey> keys;
    for (const List *clauses : {window->partitionClause, sorting_clauses(window), position}) {
        for (const SortGroupClause *clause : each<SortGroupClause>(clauses))
            keys.emplace_back(column_of(clause), types[column_of(clause)], clause->sortop,
                              clause->nulls_first);
    }
    if (position_column >= 0)
        keys.emplace_back(position_column, types[position_column], Int8LessOperator, false);
    return keys;
}

} // namespace

Ordering::Ordering(const WindowClause *window, Types types, int position_column, ScanState *node)
    : window_(window), types_(types), node_(node), keys_(sort_keys_of(window, types, position_column, node)),
      walker_(std::span(keys_).first(list_length(window->partitionClause)),
              std::span(keys_).subspan(list_length(window->partitionClause),
                                       list_length(sorting_clauses(window)))),
      arguments_(node) {
    for (const SortKey &key : keys_)
        carry(key.column());
}

bool Ordering::serves(const WindowClause *window) const {
    return equal(window->partitionClause, window_->partitionClause) &&
           equal(sorting_clauses(window), sorting_clauses(window_));
}

void Ordering::add_call(const WindowFunc *call, const WindowClause *window, int column) {
    if (const std::optional<OpenmldbFrame> marked = marked_frame(window))
        calls_.push_back(call_with_marked_frame(call, window, *marked, column));
    else if (TimelineFrame::of(window))
        calls_.push_back(call_with_timeline_frame(call, window, column));
    else
        calls_.push_back(call_with_sql_frame(call, window, column));
    if (std::ranges::count(frames_in_use_, calls_.back().frames) == 0)
        frames_in_use_.push_back(calls_.back().frames);
    for (const int input : columns_read_by(call))
        carry(input);
}

Frames *Ordering::sql_frames(const WindowClause *window, int options) {
    const auto found =
        std::ranges::find_if(sql_frames_, [&](SqlFrames *f) { return f->serves(window, options); });
    return found != sql_frames_.end()
               ? *found
               : sql_frames_.emplace_back(make<SqlFrames>(window, options, walker_, &node_->ps));
}

Ordering::Call Ordering::call_with_sql_frame(const WindowFunc *call, const WindowClause *window, int column) {
    Evaluator *evaluator = make_evaluator({call, window->frameOptions, arguments_, occurrences_});
    // A bad offset is an error even if the function ignores its frame.
    if ((window->frameOptions & (FRAMEOPTION_START_OFFSET | FRAMEOPTION_END_OFFSET)) != 0)
        sql_frames(window, window->frameOptions);
    return {column, evaluator, sql_frames(window, evaluator->frame_options())};
}

Ordering::Call Ordering::call_with_marked_frame(const WindowFunc *call, const WindowClause *window,
                                                OpenmldbFrame clause, int column) {
    const bool reads_past_gap = clause.skips_rows() && (is_backward_shift(call) || numbers_sessions(call));
    if (reads_past_gap)
        clause = clause.unbounded();
    const CallSite site{call, MarkedFrames::options_like(clause), arguments_, occurrences_};
    Evaluator *evaluator = reads_past_gap ? make_past_gap(site) : make_evaluator(site);
    if (evaluator->frame_options() != site.frame_options)
        return {column, evaluator, sql_frames(window, evaluator->frame_options())};
    const auto found = std::ranges::find(marked_frames_, clause, &MarkedFrames::clause);
    return {column, evaluator,
            found != marked_frames_.end() ? *found
                                          : marked_frames_.emplace_back(make<MarkedFrames>(clause, walker_))};
}

Ordering::Call Ordering::call_with_timeline_frame(const WindowFunc *call, const WindowClause *window,
                                                  int column) {
    const auto found =
        std::ranges::find_if(timeline_frames_, [&](TimelineFrames *f) { return f->serves(window); });
    TimelineFrames *frames = found != timeline_frames_.end()
                                 ? *found
                                 : timeline_frames_.emplace_back(TimelineFrames::make_for(window, walker_));
    carry(frames->key_column());
    return {column, make_evaluator({call, frames->options_like(), arguments_, occurrences_}), frames};
}

void Ordering::carry(int column) {
    if (std::ranges::count(carried_, column) == 0)
        carried_.push_back(column);
}

size_t Ordering::bytes_per_row() const {
    constexpr size_t column = sizeof(Datum) + sizeof(bool);
    // Sorting needs a row's rank, its entry in the permutation, scratch space, and SortedBatch::origin.
    constexpr size_t sorting = sizeof(int64) + 2 * sizeof(uint32) + column;
    const auto computed =
        std::ranges::count_if(arguments_.all(), [](Argument *a) { return a->plain_column() < 0; });
    return (keys_.empty() ? 0 : sorting + carried_.size() * (column + sizeof(Code))) +
           (computed + 6 * occurrences_.size()) * column;
}

void Ordering::evaluate_offsets(ExprContext *context) {
    for (SqlFrames *frames : sql_frames_)
        frames->evaluate_offsets(context);
}

SortedBatch Ordering::begin(Batch &batch) {
    const MemoryScope scope(batch.memory);
    const SortedBatch sorted = sort_batch(batch, types_, keys_, carried_);
    begin_sorted(*sorted.batch);
    return sorted;
}

void Ordering::begin_sorted(const Batch &batch) {
    walker_.begin(batch);
    for (const Call &call : calls_)
        call.evaluator->begin(batch);
}

bool Ordering::next_chunk() {
    if (!walker_.next_chunk())
        return false;
    for (Frames *frames : frames_in_use_)
        frames->compute();
    return true;
}

} // namespace feature_ext::window
