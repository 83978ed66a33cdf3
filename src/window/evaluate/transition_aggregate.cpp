// Any aggregate, through its own transition functions. A frame whose start moves costs constant time a row if
// the aggregate has an inverse, and is aggregated afresh if not.
#include "pg/expressions.h"
#include "window/evaluate/evaluator.h"
#include "window/evaluate/transition.h"

extern "C" {
#include <utils/expandeddatum.h>
}

namespace feature_ext::window {
namespace {

using kernels::Frame;
using kernels::Span;

bool may_remove_rows(const CallSite &site) {
    // A volatile argument would have another value on its way out.
    return (site.frame_options & FRAMEOPTION_START_UNBOUNDED_PRECEDING) == 0 && !may_vary(site.call);
}

class TransitionAggregate final : public Evaluator, private CurrentRow {
public:
    explicit TransitionAggregate(const CallSite &site)
        : Evaluator(site.frame_options), transition_(site.call, may_remove_rows(site), this),
          result_type_(ValueType::of(site.call->wintype)) {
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
        const Reading reading = reading_for(frame_options());
        if (filter_ != nullptr)
            filter_column_ = filter_->column(batch, reading);
        for (size_t number = 0; number < arguments_.size(); ++number)
            columns_[number] =
                arguments_[number]->column(batch, filter_ != nullptr ? Reading::on_demand : reading);
        in_state_ = {-1, -1};
    }

    void evaluate(const Frame *frames, Wanted wanted, Datum *values, bool *nulls) override {
        const MemoryScope scope(scratch_);
        for (const uint16 at : wanted) {
            const Frame &frame = frames[at];
            row_ = frame.row;
            // Two partitions can have the same empty frame, and yet different results for it.
            if (std::exchange(partition_, frame.partition.begin) != frame.partition.begin)
                in_state_ = {-1, -1};
            if (const std::optional<Span> rows = frame.unbroken(); !rows) {
                aggregate_afresh(frame);
                finish();
            } else if (rows->begin != in_state_.begin || rows->end != in_state_.end) {
                slide_to(*rows);
                finish();
            }
            values[at] = result_.value;
            nulls[at] = result_.isnull;
        }
    }

private:
    NullableDatum argument(int number) const override { return columns_[number][row_]; }

    // False if the FILTER rejects the row.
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

    // The result stays in the state or in scratch_, neither of which changes while the frame does not.
    void finish() {
        reset_memory(scratch_);
        result_ = transition_.finish();
        if (!result_.isnull)
            result_.value = MakeExpandedObjectReadOnly(result_.value, false, result_type_.length);
    }

    Transition transition_;
    ValueType result_type_;
    Argument *filter_ = nullptr;
    Column filter_column_;
    Vector<Argument *> arguments_;
    Vector<Column> columns_;
    MemoryContext scratch_ = new_context(CurrentMemoryContext, "FeatureWindow transition");
    int64 row_ = 0;
    int64 partition_ = 0; // its first row
    Span in_state_{};
    NullableDatum result_ = null_datum;
};

} // namespace

Evaluator *make_transition_evaluator(const CallSite &site) {
    return make<TransitionAggregate>(site);
}

} // namespace feature_ext::window
