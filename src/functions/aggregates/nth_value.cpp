// nth_value_where.
#include "kernels/nth_value.h"
#include "functions/aggregates/aggregate.h"

extern "C" {
#include <utils/datum.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::aggregates {
namespace {

class NthMatch final : public State {
public:
    struct Setup {
        explicit Setup(const Call &call) : moving(call.moving) {
            get_typlenbyval(call.types[0], &length, &by_value);
        }

        NullableDatum copy(NullableDatum value) const {
            return value.isnull ? null_datum : not_null(datumCopy(value.value, by_value, length));
        }

        bool moving;
        int16 length = 0;
        bool by_value = false;
    };

    explicit NthMatch(const Setup &setup)
        : setup_(setup), matches_({setup, CurrentMemoryContext}, setup.moving) {}

    void add(Row row) override {
        if (n_.take(row[1], aggregate_name, "n") && !row[1].isnull)
            matches_.set_n(DatumGetInt64(row[1].value));
        if (is_true(row[2]))
            matches_.add(row[0]);
    }

    void remove(Row row) override {
        if (is_true(row[2]))
            matches_.remove_oldest();
    }

    NullableDatum result() override {
        const NullableDatum *value = matches_.get();
        return value == nullptr ? null_datum : setup_.copy(*value);
    }

private:
    struct Values {
        using Value = NullableDatum;

        Value keep(Value value) const {
            const MemoryScope scope(context);
            return setup.copy(value);
        }

        void discard(Value copy) const {
            if (!copy.isnull && !setup.by_value)
                pfree(DatumGetPointer(copy.value));
        }

        const Setup &setup;
        MemoryContext context;
    };

    const Setup &setup_;
    Parameter n_;
    kernels::NthValue<Values> matches_;
};

} // namespace
} // namespace feature_ext::aggregates

using namespace feature_ext::aggregates;

DEFINE_AGGREGATE(nth_value_where, site_of<NthMatch>(call))
