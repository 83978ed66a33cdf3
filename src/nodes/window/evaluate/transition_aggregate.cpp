// Evaluates any aggregate through its own transition functions. A frame whose start moves costs constant time
// for each row if the aggregate has an inverse function. Otherwise each frame is aggregated from scratch.
#include "nodes/window/evaluate/evaluator.h"
#include "nodes/window/evaluate/transition.h"
#include "pg/expressions.h"
#include "query/markers.h"

extern "C" {
#include <access/transam.h>
#include <utils/datum.h>
#include <utils/expandeddatum.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::window {
namespace {

using kernels::Frame;
using kernels::Span;

bool may_remove_rows(const CallSite &site) {
    // A volatile argument would have another value when its row is removed than when it was added.
    return (site.frame_options & FRAMEOPTION_START_UNBOUNDED_PRECEDING) == 0 && !may_vary(site.call);
}

// PostgreSQL requires an inverse function only to remove the oldest row. Those of the built-in aggregates and
// of count_cate can remove any row.
bool may_remove_newest_row(const WindowFunc *call) {
    return call->winfnoid < FirstNormalObjectId ||
           (is_own_function(call->winfnoid) &&
            std::string_view(get_func_name(call->winfnoid)).starts_with("count_cate"));
}

class TransitionAggregate final : public Evaluator, private CurrentRow {
public:
    explicit TransitionAggregate(const CallSite &site)
        : Evaluator(site.frame_options), transition_(site.call, may_remove_rows(site), this),
          result_type_(ValueType::of(site.call->wintype)),
          can_remove_own_row_(transition_.can_remove() && may_remove_newest_row(site.call)) {
        if (site.call->aggfilter != nullptr)
            filter_ = site.arguments.find(site.call->aggfilter);
        // All values of a row are in use at once, so a repeated expression must not recycle its memory.
        for (Expr *expression : each<Expr>(site.call->args)) {
            Argument *shared = site.arguments.find(expression);
            const bool is_repeated = std::ranges::count(arguments_, shared) > 0;
            arguments_.push_back(is_repeated ? make<Argument>(expression, site.arguments) : shared);
        }
        columns_.resize(arguments_.size());
    }

    void begin(const Batch &batch) override {
        const ReadMode read_mode = read_mode_for(frame_options());
        if (filter_ != nullptr)
            filter_column_ = filter_->column(batch, read_mode);
        for (size_t number = 0; number < arguments_.size(); ++number)
            columns_[number] =
                arguments_[number]->column(batch, filter_ != nullptr ? ReadMode::on_demand : read_mode);
        in_state_ = {-1, -1};
    }

    void evaluate(const Frame *frames, Selection wanted, Datum *values, bool *nulls) override {
        const MemoryScope scope(scratch_);
        for (const uint16 at : wanted) {
            const Frame &frame = frames[at];
            row_ = frame.row;
            // Two partitions can have the same empty frame, and yet different results for it.
            if (std::exchange(partition_, frame.partition.begin) != frame.partition.begin)
                in_state_ = {-1, -1};
            const std::optional<Span> rows = frame.unbroken();
            if (!rows && can_remove_own_row_ && frame.after_gap().empty()) {
                finish_with_own_row(frame);
            } else if (!rows) {
                aggregate_afresh(frame);
                finish();
            } else if (!is_result_of_state_ || rows->begin != in_state_.begin || rows->end != in_state_.end) {
                slide_to(*rows);
                finish();
            }
            values[at] = result_.value;
            nulls[at] = result_.isnull;
        }
    }

private:
    NullableDatum argument(int number) const override { return columns_[number][row_]; }

    // Sets the transition function's arguments from a row. Returns false if the FILTER rejects the row.
    bool load_arguments(int64 row) {
        CHECK_FOR_INTERRUPTS();
        reset_memory(scratch_);
        if (filter_ != nullptr && !is_true(filter_column_[row]))
            return false;
        NullableDatum *argument = transition_.arguments();
        for (const Column &column : columns_)
            *argument++ = column[row];
        return true;
    }

    void add(int64 row) {
        if (load_arguments(row))
            transition_.add();
    }

    void aggregate_afresh(const Frame &frame) {
        transition_.restart();
        in_state_ = {-1, -1};
        for (const Span part : frame.parts()) {
            for (int64 row = part.begin; row < part.end; ++row)
                add(row);
        }
    }

    void slide_to(Span rows) {
        bool usable = rows.begin < in_state_.end && rows.begin >= in_state_.begin &&
                      rows.end >= in_state_.end &&
                      (rows.begin == in_state_.begin || transition_.can_remove());
        for (int64 row = in_state_.begin; usable && row < rows.begin; ++row)
            usable = !load_arguments(row) || transition_.remove();
        if (!usable)
            transition_.restart();
        for (int64 row = usable ? in_state_.end : rows.begin; row < rows.end; ++row)
            add(row);
        in_state_ = rows;
    }

    // Evaluates a frame that is some rows, a gap, and the current row. The current row is added and removed
    // again, so the rows before the gap stay in the state for the next frame.
    void finish_with_own_row(const Frame &frame) {
        slide_to(frame.before_gap());
        add(frame.row);
        finish();
        reset_memory(results_);
        if (!result_.isnull) {
            const MemoryScope scope(results_);
            result_.value = datumCopy(result_.value, result_type_.by_value, result_type_.length);
        }
        if (load_arguments(frame.row) && !transition_.remove())
            in_state_ = {-1, -1};
        is_result_of_state_ = false;
    }

    // The result stays in the state or in scratch_, neither of which changes while the frame does not.
    void finish() {
        reset_memory(scratch_);
        result_ = transition_.finish();
        is_result_of_state_ = true;
        if (!result_.isnull)
            result_.value = MakeExpandedObjectReadOnly(result_.value, false, result_type_.length);
    }

    Transition transition_;
    ValueType result_type_;
    bool can_remove_own_row_;
    bool is_result_of_state_ = false;
    Argument *filter_ = nullptr;
    Column filter_column_;
    Vector<Argument *> arguments_;
    Vector<Column> columns_;
    MemoryContext scratch_ = new_context(CurrentMemoryContext, "FeatureWindow transition");
    MemoryContext results_ = new_small_context(CurrentMemoryContext, "FeatureWindow result");
    int64 row_ = 0;
    int64 partition_ = 0; // the first row of the current partition
    Span in_state_{};
    NullableDatum result_ = null_datum;
};

} // namespace

Evaluator *make_transition_evaluator(const CallSite &site) {
    return make<TransitionAggregate>(site);
}

} // namespace feature_ext::window
