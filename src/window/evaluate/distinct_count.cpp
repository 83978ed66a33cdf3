// distinct_count and count_distinct, with no hash table for each frame, and in bounded memory however many
// values there are.
#include "functions/aggregates/recognized.h"
#include "kernels/sliding_distinct.h"
#include "pg/nodes.h"
#include "window/evaluate/evaluator.h"
#include "window/evaluate/occurrences.h"

extern "C" {
#include <utils/typcache.h>
}

namespace feature_ext::window {
namespace {

class DistinctCount final : public Evaluator {
public:
    // Rows on which `skipped_if_null` is NULL do not count. Without it, all do.
    DistinctCount(int frame_options, Occurrences *occurrences, Argument *skipped_if_null)
        : Evaluator(frame_options), occurrences_(occurrences), skipped_if_null_(skipped_if_null) {}

    void begin(const Batch &batch) override {
        occurrences_->find_in(batch);
        if (skipped_if_null_ != nullptr)
            values_ = skipped_if_null_->for_all_rows(batch);
        distinct_.reset();
    }

    void evaluate(const kernels::Frame *frames, Wanted wanted, Datum *values, bool *nulls) override {
        if (skipped_if_null_ == nullptr) {
            count(frames, wanted, values, nulls, [](Column links) {
                return [links](int64 row) { return DatumGetInt64(links[row].value); };
            });
            return;
        }
        // A row that is linked to itself is never the first of its value in a frame, nor the last.
        count(frames, wanted, values, nulls, [this](Column links) {
            return [this, links](int64 row) {
                return values_[row].isnull ? row : DatumGetInt64(links[row].value);
            };
        });
    }

private:
    template <typename Reader>
    void count(const kernels::Frame *frames, Wanted wanted, Datum *values, bool *nulls,
               const Reader &reader) {
        const auto previous = reader(occurrences_->previous());
        const auto next = reader(occurrences_->next());
        kernels::SlidingDistinct distinct = distinct_;
        for (const uint16 at : wanted) {
            values[at] = Int64GetDatum(distinct.over(frames[at].rows, previous, next));
            nulls[at] = false;
        }
        distinct_ = distinct;
    }

    Occurrences *occurrences_;
    Argument *skipped_if_null_;
    Column values_;
    kernels::SlidingDistinct distinct_;
};

} // namespace

Evaluator *make_distinct_evaluator(const CallSite &site) {
    const PGFunction transition = transition_function_of(site.call);
    const bool skips_nulls = transition == feature_ext_count_distinct_add;
    if ((transition != feature_ext_distinct_count_add && !skips_nulls) || site.call->aggfilter != nullptr ||
        (site.frame_options & FRAMEOPTION_EXCLUSION) != 0)
        return nullptr;
    Argument *argument = site.arguments.find(site.argument(0));
    const ValueType type = ValueType::of(argument->type().oid, site.call->inputcollid);
    const TypeCacheEntry *operators =
        lookup_type_cache(type.oid, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_HASH_PROC);
    if (!OidIsValid(operators->lt_opr) || !OidIsValid(operators->hash_proc))
        return nullptr;

    if (skips_nulls) {
        auto *occurrences = make<Occurrences>(argument, Equality::of_operator(type, operators->eq_opr),
                                              operators->lt_opr, null_datum);
        return make<DistinctCount>(site.frame_options, occurrences, argument);
    }
    auto shared = std::ranges::find(site.occurrences, argument, &Occurrences::argument);
    if (shared == site.occurrences.end()) {
        shared = site.occurrences.insert(
            shared, make<Occurrences>(argument, Equality::of_operator(type, operators->eq_opr),
                                      operators->lt_opr, distinct_null_equivalent(type.oid)));
    }
    return make<DistinctCount>(site.frame_options, *shared, nullptr);
}

} // namespace feature_ext::window
