// Evaluates distinct_count and count_distinct with no hash table for each frame. It follows the links between
// rows of equal value (occurrences.h), in bounded memory however many values there are.
#include "functions/aggregates/recognized.h"
#include "kernels/sliding_distinct.h"
#include "nodes/window/evaluate/evaluator.h"
#include "nodes/window/evaluate/occurrences.h"
#include "pg/expressions.h"

extern "C" {
#include <optimizer/clauses.h>
#include <utils/typcache.h>
}

namespace feature_ext::window {
namespace {

class DistinctCount final : public Evaluator {
public:
    DistinctCount(int frame_options, Occurrences *occurrences)
        : Evaluator(frame_options), occurrences_(occurrences) {}

    void begin(const Batch &batch) override {
        occurrences_->find_in(batch);
        distinct_.reset();
        const MemoryScope scope(batch.memory);
        new_values_ = (frame_options() & FRAMEOPTION_EXCLUSION) != 0 ? make<kernels::NewValues>() : nullptr;
    }

    void evaluate(const kernels::Frame *frames, Selection wanted, Datum *values, bool *nulls) override {
        const auto reader = [](Column column) {
            return [column](int64 row) { return DatumGetInt64(column[row].value); };
        };
        const auto previous = reader(occurrences_->previous());
        const auto next = reader(occurrences_->next());
        kernels::SlidingDistinct distinct = distinct_;
        if (kernels::NewValues *new_values = new_values_) {
            for (const uint16 at : wanted) {
                const kernels::Frame &frame = frames[at];
                kernels::Span rows = frame.gap.empty() ? frame.rows : frame.before_gap();
                rows.end = std::max(rows.begin, rows.end);
                const bool adds_value =
                    frame.row_in_gap() && new_values->is_new(frame.row, rows, previous, next);
                values[at] = Int64GetDatum(distinct.over(rows, previous, next) + (adds_value ? 1 : 0));
                nulls[at] = false;
            }
        } else {
            for (const uint16 at : wanted) {
                values[at] = Int64GetDatum(distinct.over(frames[at].rows, previous, next));
                nulls[at] = false;
            }
        }
        distinct_ = distinct;
    }

private:
    Occurrences *occurrences_;
    kernels::SlidingDistinct distinct_;
    kernels::NewValues *new_values_ = nullptr; // for frames with a gap before their own row
};

} // namespace

Evaluator *make_distinct_evaluator(const CallSite &site) {
    const PGFunction transition = transition_function_of(site.call);
    const bool skips_nulls = transition == feature_ext_count_distinct_add;
    constexpr int gap_before_row = FRAMEOPTION_ROWS | FRAMEOPTION_END_CURRENT_ROW | FRAMEOPTION_EXCLUDE_TIES;
    if ((transition != feature_ext_distinct_count_add && !skips_nulls) ||
        ((site.frame_options & FRAMEOPTION_EXCLUSION) != 0 &&
         (site.frame_options & gap_before_row) != gap_before_row))
        return nullptr;
    // The FILTER would be evaluated twice below, and a subquery may hide a volatile function.
    if (contain_subplans(as_node(site.call->aggfilter)) && !IsA(site.argument(0), Var))
        return nullptr;
    Expr *value = site.argument(0);
    const ValueType type = ValueType::of(exprType(as_node(value)), site.call->inputcollid);
    const TypeCacheEntry *operators =
        lookup_type_cache(type.oid, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_HASH_PROC);
    if (!OidIsValid(operators->lt_opr) || !OidIsValid(operators->hash_proc))
        return nullptr;

    // An expression may fail on the rows that the FILTER rejects, so it is guarded. A plain column cannot
    // fail, and keeps its dictionary codes if it is left alone.
    Expr *condition = site.call->aggfilter;
    const Occurrences::CountedValues source{
        site.arguments.find(IsA(value, Var) ? value : only_when(condition, value)),
        condition != nullptr ? site.arguments.find(condition) : nullptr, skips_nulls};
    auto shared = std::ranges::find(site.occurrences, source, &Occurrences::source);
    if (shared == site.occurrences.end()) {
        shared = site.occurrences.insert(
            shared, make<Occurrences>(source, Equality::of_operator(type, operators->eq_opr),
                                      operators->lt_opr, distinct_null_equivalent(type.oid)));
    }
    return make<DistinctCount>(site.frame_options, *shared);
}

} // namespace feature_ext::window
