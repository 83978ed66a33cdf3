#include "serving/summaries/view_summaries.h"

#include "nodes/window/evaluate/transition.h"
#include "pg/expressions.h"
#include "serving/summaries/frame_edge.h"

extern "C" {
#include <access/genam.h>
#include <access/table.h>
#include <utils/date.h>
#include <utils/datum.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::serving {
namespace {

using index::RowKeyRange;
using index::Summary;

// What finding the visible rows costs, counted in rows that a btree gives to a window in that time.
constexpr double rows_per_block = 0.03;
constexpr double rows_per_block_read = 4;

NullableDatum value_of(Node *expression, ExprContext *request) {
    if (!IsA(expression, Param))
        return evaluate(ExecInitExpr(as_expression(expression), nullptr), request);
    const ParamExternData &field =
        request->ecxt_param_list_info->params[castNode(Param, expression)->paramid - 1];
    return {field.value, field.isnull};
}

// Whether this transaction may use the index, by the planner's rule.
bool may_use(Relation index) {
    return index->rd_index->indisvalid &&
           (!index->rd_index->indcheckxmin ||
            TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data), TransactionXmin));
}

bool is_finite(int64 time, Oid type) {
    return type == DATEOID ? !DATE_NOT_FINITE(time) : !TIMESTAMP_NOT_FINITE(time);
}

// The aggregates that take frequencies need no argument when they have no row.
struct NoRow final : CurrentRow {
    NullableDatum argument(int /*number*/) const override { return null_datum; }
};

NullableDatum aggregate_values(const FrameMeasure &result, index::Measure &measure,
                               std::span<const Summary> summaries) {
    const NoRow no_row;
    window::Transition transition(result.aggregate, false, &no_row);
    transition.restart();
    for (int at = 0; Node * argument : each<Node>(result.aggregate->args))
        transition.arguments()[at++] =
            IsA(argument, Const) ? not_null(castNode(Const, argument)->constvalue) : null_datum;
    measure.for_each_value(summaries, [&](NullableDatum value, int64 rows) {
        transition.arguments()[result.value_argument] = value;
        if (result.takes_rows)
            transition.arguments()[0] = not_null(Int64GetDatum(rows));
        transition.add();
    });
    return transition.finish();
}

} // namespace

// The reader and the cached summaries, which last from one request to the next.
class IndexSummaries::State {
public:
    State(const SummarizedCalls &calls, Relation index);

    MemoryContext memory() const { return memory_; }
    bool is_of(Relation index) const { return reader_.schema().index() == index; }
    bool is_full() const { return MemoryContextMemAllocated(memory_, true) > get_hash_memory_limit(); }
    bool compute(Relation table, ExprContext *request);

private:
    static Bitmapset *columns_of(const SummarizedCalls &calls);
    RowKeyRange times_of(size_t number, int64 now, index::EntityReader *rows);
    bool is_worth_reading(Relation table, std::span<const RowKeyRange> frames) const;
    std::optional<Vector<RowKeyRange>> rows_of(const RequestFrame &frame, const RowKeyRange &times,
                                               int64 now);
    index::Measure &measure(size_t number);
    void set_parameters(const FrameMeasure &result, std::span<const RowKeyRange> rows, ExprContext *request);

    MemoryContext memory_ = CurrentMemoryContext;
    const SummarizedCalls &calls_;
    index::EntityReader reader_;
    Oid time_type_;
    engine::ExpressionContext *expressions_ = nullptr;
    // These are null until they are needed.
    Vector<index::Measure *> measures_;
    Vector<kernels::Calendar *> calendars_; // by frame
};

IndexSummaries::State::State(const SummarizedCalls &calls, Relation index)
    : calls_(calls), reader_(index, columns_of(calls)), time_type_(getBaseType(exprType(calls.time))),
      measures_(calls.measures.size()), calendars_(calls.frames.size()) {}

Bitmapset *IndexSummaries::State::columns_of(const SummarizedCalls &calls) {
    Bitmapset *columns = nullptr;
    for (const SummarizedMeasure &measure : calls.measures)
        columns = bms_add_members(columns, measure.definition.columns());
    return columns;
}

index::Measure &IndexSummaries::State::measure(size_t number) {
    const MemoryScope scope(memory_);
    if (expressions_ == nullptr) {
        // The expressions have no subquery and no parameter, so any node will do.
        auto *node = makeNode(ResultState);
        node->ps.plan = &makeNode(Result)->plan;
        node->ps.state = CreateExecutorState();
        expressions_ = make<engine::ExpressionContext>(&node->ps);
    }
    if (measures_[number] == nullptr)
        measures_[number] = make<index::Measure>(calls_.measures[number].definition, number, *expressions_);
    return *measures_[number];
}

// The range of times in a frame. Without `rows`, the result is only good for an estimate.
RowKeyRange IndexSummaries::State::times_of(size_t number, int64 now, index::EntityReader *rows) {
    const RequestFrame &frame = calls_.frames[number];
    const auto before_now = [&](const Interval *offset) {
        const FrameEdge edge(time_type_, offset);
        return rows != nullptr ? edge.after_rows(*rows, now) : edge.at(now);
    };
    int64 least = PG_INT64_MIN;
    int64 greatest = 0;
    if (frame.greatest_age < frame.least_age || __builtin_sub_overflow(now, frame.least_age, &greatest))
        return RowKeyRange::of_times(1, 0);
    if (frame.greatest_age != RequestFrame::endless &&
        __builtin_sub_overflow(now, frame.greatest_age, &least))
        least = PG_INT64_MIN;
    if (frame.start_offset != nullptr)
        least = before_now(frame.start_offset);
    if (frame.end_offset != nullptr)
        greatest = std::min(greatest, before_now(frame.end_offset));
    if (frame.boundary) {
        const MemoryScope scope(memory_);
        kernels::Calendar *&calendar = calendars_[number];
        calendar = calendar != nullptr ? calendar : frame.boundary->calendar_for(time_type_);
        least = calendar->time_of(calendar->number_of(now) - frame.periods) + 1;
    }
    return RowKeyRange::of_times(least, greatest);
}

bool IndexSummaries::State::is_worth_reading(Relation table, std::span<const RowKeyRange> frames) const {
    int64 rows = 0;
    for (size_t at = 0; at < frames.size(); at++)
        rows = std::max(rows, std::min(reader_.estimate_rows(frames[at]), calls_.frames[at].most_rows));
    if (rows == 0)
        return false;
    const BlockNumber blocks = RelationGetNumberOfBlocks(table);
    return static_cast<double>(rows) >
           rows_per_block * blocks + rows_per_block_read * index::estimate_blocks_read(table, blocks);
}

// The ranges of rows in a frame. The result is empty if they depend on keys that order ties.
std::optional<Vector<RowKeyRange>> IndexSummaries::State::rows_of(const RequestFrame &frame,
                                                                  const RowKeyRange &times, int64 now) {
    if (frame.may_precede_ties && times.last.time == now &&
        reader_.count(RowKeyRange::of_times(now, now)) > 0)
        return std::nullopt;
    bool splits_ties = false;
    Vector<RowKeyRange> rows = reader_.last_rows(times, frame.skipped_rows, frame.most_rows, splits_ties);
    return splits_ties && frame.has_tie_keys ? std::nullopt : std::optional(rows);
}

void IndexSummaries::State::set_parameters(const FrameMeasure &result, std::span<const RowKeyRange> rows,
                                           ExprContext *request) {
    index::Measure &own = measure(result.measure);
    MemoryContext outer = CurrentMemoryContext;
    MemoryContext scratch = new_context(outer, "frame summaries");
    MemoryContextSwitchTo(scratch);

    auto &summaries = *make<Vector<Summary>>();
    for (const RowKeyRange &range : rows)
        reader_.for_each_slice(range, [&](const index::PieceSlice &slice) {
            summaries.push_back(own.of_slice(reader_, slice, [this] { return !is_full(); }));
        });
    const SummarizedMeasure &definition = calls_.measures[result.measure];
    if (calls_.frames[result.frame].has_own_row &&
        std::ranges::all_of(each<Node>(definition.own_conditions),
                            [&](Node *condition) { return is_true(value_of(condition, request)); }))
        summaries.push_back(own.of_value(value_of(definition.own_value, request)));

    int64 count = 0;
    for (const Summary &summary : summaries)
        count += summary.count;
    NullableDatum value =
        result.aggregate != nullptr ? aggregate_values(result, own, summaries) : own.combine(summaries);

    MemoryContextSwitchTo(outer);
    const ValueType type = ValueType::of(result.type);
    value.value = value.isnull ? 0 : datumCopy(value.value, type.by_value, type.length);
    MemoryContextDelete(scratch);
    ParamExternData *parameters = &request->ecxt_param_list_info->params[result.first_parameter - 1];
    parameters[0] = {Int64GetDatum(count), false, PARAM_FLAG_CONST, INT8OID};
    parameters[1] = {value.value, value.isnull, PARAM_FLAG_CONST, result.type};
}

bool IndexSummaries::State::compute(Relation table, ExprContext *request) {
    const int64 now = reader_.schema().time_of(value_of(calls_.time, request));
    if (now == index::null_time || !is_finite(now, time_type_))
        return false;
    Vector<NullableDatum> entity;
    for (Node *key : each<Node>(calls_.entity)) {
        NullableDatum &value = entity.emplace_back(value_of(key, request));
        reader_.schema()
            .equality(static_cast<int>(entity.size()) - 1)
            .detoast(&value.value, &value.isnull, 1);
    }
    reader_.seek(entity.data());
    if (!calls_.lacks_btree && reader_.estimate_rows(RowKeyRange::of_times(PG_INT64_MIN, now)) == 0)
        return false;
    Vector<RowKeyRange> frames;
    for (size_t at = 0; at < calls_.frames.size(); at++)
        frames.push_back(times_of(at, now, nullptr));
    if (!calls_.lacks_btree && !is_worth_reading(table, frames))
        return false;

    reader_.open(table, GetActiveSnapshot());
    Vector<Vector<RowKeyRange>> rows;
    for (size_t at = 0; at < frames.size(); at++) {
        if (const auto found = rows_of(calls_.frames[at], times_of(at, now, &reader_), now))
            rows.push_back(*found);
    }
    const bool is_certain = rows.size() == frames.size();
    if (is_certain) {
        for (const FrameMeasure &result : calls_.results)
            set_parameters(result, rows[result.frame], request);
    }
    reader_.close();
    return is_certain;
}

bool IndexSummaries::compute(ParamListInfo parameters) {
    if (strcmp(GetConfigOption("feature_ext.enable_event_index", false, false), "on") != 0)
        return false;
    Relation index = index_open(calls_->index, AccessShareLock);
    Relation table = table_open(index->rd_index->indrelid, AccessShareLock);
    State *state = std::exchange(state_, nullptr);
    if (state != nullptr && !state->is_of(index))
        MemoryContextDelete(std::exchange(state, nullptr)->memory());
    if (state == nullptr) {
        const MemoryScope scope(new_context(CurrentMemoryContext, "event index summaries"));
        state = make<State>(*calls_, index);
    }
    MemoryContextSetParent(state->memory(), CurrentMemoryContext);

    ExprContext request{};
    request.ecxt_per_query_memory = request.ecxt_per_tuple_memory = CurrentMemoryContext;
    request.ecxt_param_list_info = parameters;
    const bool is_computed = may_use(index) && state->compute(table, &request);
    if (is_computed)
        elog(DEBUG2, "answering from the summaries of event index \"%s\"", RelationGetRelationName(index));

    // A function that a measure calls may have made a request of its own.
    if (state_ != nullptr || state->is_full())
        MemoryContextDelete(state->memory());
    else
        MemoryContextSetParent((state_ = state)->memory(), memory_);
    table_close(table, NoLock);
    index_close(index, NoLock);
    return is_computed;
}

ViewSummaries::ViewSummaries(const ServedView &view, RequestMode mode)
    : parameters_(static_cast<int>(view.fields().size())), calls_(view.summarized_calls(mode, parameters_)),
      indexes_(calls_.begin(), calls_.end()) {}

Bitmapset *ViewSummaries::compute(ParamListInfo &parameters) {
    if (indexes_.empty())
        return nullptr;
    ParamListInfo longer = makeParamList(parameters_);
    std::fill_n(longer->params, parameters_, ParamExternData{0, true, 0, InvalidOid});
    std::copy_n(parameters->params, parameters->numParams, longer->params);
    Bitmapset *computed = nullptr;
    for (int at = 0; at < std::ssize(indexes_); at++)
        computed = indexes_[at].compute(longer) ? bms_add_member(computed, at) : computed;
    parameters = computed != nullptr ? longer : parameters;
    return computed;
}

const Vector<CallReplacement> *ViewSummaries::replacements(const Bitmapset *indexes) const {
    auto *all = make<Vector<CallReplacement>>();
    for (int at = -1; (at = bms_next_member(indexes, at)) >= 0;)
        all->insert(all->end(), calls_[at].replacements.begin(), calls_[at].replacements.end());
    return all;
}

} // namespace feature_ext::serving
