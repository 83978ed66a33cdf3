// The aggregates that list categories: the *_cate family, top and topn_frequency.
#include "kernels/categories.h"
#include "functions/aggregates/accumulators.h"
#include "functions/aggregates/keys.h"

#include <optional>

extern "C" {
#include <utils/builtins.h>
}

namespace feature_ext::aggregates {
namespace {

// The arguments, which categories are listed, and how.
enum class Listing {
    all,        // (v, key): key:result by ascending key
    all_where,  // (v, condition, key): likewise
    top_keys,   // (v, condition, key, n): key:result by descending key
    top_values, // (v, condition, key, n): key:result by descending result, then descending key
    greatest,   // (key, n): the key once for each row, descending
    commonest,  // (key, n): the key by descending count, then ascending key; padded to n
};

constexpr int64 most_padded_entries = 1024;
constexpr int absent = -1;

struct CategorySetup {
    struct Positions {
        int condition;
        int key;
        int limit;
    };

    static Positions positions_of(Listing listing) {
        switch (listing) {
        case Listing::all:
            return {absent, 1, absent};
        case Listing::all_where:
            return {1, 2, absent};
        case Listing::top_keys:
        case Listing::top_values:
            return {1, 2, 3};
        default:
            return {absent, 0, 1};
        }
    }

    CategorySetup(const AggregateCall &call, Measure measure, Listing listing)
        : measure(measure), listing(listing), moving(call.moving), at(positions_of(listing)),
          key_type(call, at.key, at.key == 0 ? KeyType::Use::listed : KeyType::Use::category) {
        if (measure != Measure::count && measure != Measure::ratio)
            value_type.emplace(call, 0);
    }

    Measure measure;
    Listing listing;
    bool moving;
    Positions at;
    KeyType key_type;
    std::optional<NumberType> value_type;
};

// The rules by which kernels::Categories compares keys and scores categories.
struct Rules {
    using Key = aggregates::Key;

    struct Tally {
        Accumulator *accumulator;
        Number score; // owns its numeric

        Number result(int64 rows) const {
            return accumulator == nullptr ? Number::of_integer(rows) : accumulator->result(rows);
        }

        void free_score() const {
            if (score.kind == Number::Kind::decimal)
                pfree(DatumGetPointer(score.decimal));
        }
    };

    uint64 hash(Key key) const { return setup.key_type.hash(key); }
    bool equal(Key a, Key b) const { return setup.key_type.equal(a, b); }

    void open(Key &key, Tally &tally) const {
        key = setup.key_type.copy(key, context);
        const MemoryScope scope(context);
        const Number::Kind kind = setup.value_type ? setup.value_type->kind() : Number::Kind::integer;
        tally = {make_accumulator(setup.measure, kind, setup.moving), Number::of_integer(0)};
    }

    void close(Key key, Tally &tally) const {
        setup.key_type.free_copy(key);
        tally.free_score();
        if (tally.accumulator != nullptr) {
            tally.accumulator->~Accumulator();
            pfree(tally.accumulator);
        }
    }

    bool ranks_by_score() const {
        return setup.listing == Listing::top_values || setup.listing == Listing::commonest;
    }

    void rescore(Tally &tally, int64 rows) const {
        Number score = tally.result(rows);
        if (score.kind == Number::Kind::decimal)
            score.decimal = copy_numeric(score.decimal, context);
        tally.free_score();
        tally.score = score;
    }

    bool before(const auto &a, const auto &b) const {
        if (ranks_by_score()) {
            if (const int order = a.tally.score.compare(b.tally.score); order != 0)
                return order > 0;
        }
        const bool ascending = setup.at.limit == absent || setup.listing == Listing::commonest;
        return ascending ? setup.key_type.less(a.key, b.key) : setup.key_type.less(b.key, a.key);
    }

    const CategorySetup &setup;
    MemoryContext context;
};

class CategoryList final : public State {
public:
    using Setup = CategorySetup;

    explicit CategoryList(const Setup &setup)
        : setup_(setup), rules_{setup, CurrentMemoryContext}, categories_(rules_) {}

    void add(RowArguments row) override {
        if (setup_.at.limit != absent)
            take_limit(row[setup_.at.limit]);
        ++rows_seen_;
        if (!takes(row))
            return;
        const Rules::Tally &tally = categories_.add(key_of(row));
        if (tally.accumulator != nullptr)
            tally.accumulator->add(value_of(row));
        forget_unreachable();
    }

    void remove(RowArguments row) override {
        --rows_seen_;
        if (!takes(row))
            return;
        const Rules::Tally *tally = categories_.remove(key_of(row));
        if (tally != nullptr && tally->accumulator != nullptr)
            tally->accumulator->remove(value_of(row));
    }

    NullableDatum result() override {
        if (rows_seen_ == 0)
            return not_null(CStringGetTextDatum(""));
        if (setup_.at.limit != absent && n_.get().isnull)
            return null_datum;
        StringInfoData out;
        initStringInfo(&out);
        print_entries(&out);
        // Each entry ends in a comma.
        text *list = cstring_to_text_with_len(out.data, std::max(out.len - 1, 0));
        pfree(out.data);
        return not_null(PointerGetDatum(list));
    }

    void push_json_members(JsonbParseState **object) const {
        StringInfoData name;
        initStringInfo(&name);
        categories_.in_any_order([&](const Category &category) {
            resetStringInfo(&name);
            setup_.key_type.print_json_name(&name, category.key);
            JsonbValue json;
            json.type = jbvString;
            json.val.string.val = pnstrdup(name.data, name.len);
            json.val.string.len = name.len;
            pushJsonbValue(object, WJB_KEY, &json);
            json = category.tally.result(category.rows).to_json();
            pushJsonbValue(object, WJB_VALUE, &json);
        });
    }

    void write(StringInfo out) override {
        pq_sendbyte(out, n_.get().isnull ? 1 : 0);
        pq_sendint64(out, n_.get().value);
        pq_sendint64(out, rows_seen_);
        pq_sendint64(out, categories_.size());
        categories_.in_any_order([&](const Category &category) {
            setup_.key_type.write(out, category.key);
            pq_sendint64(out, category.rows);
            if (category.tally.accumulator != nullptr)
                category.tally.accumulator->write(out);
        });
    }

    void absorb(StringInfo in) override {
        const bool no_limit = pq_getmsgbyte(in) != 0;
        take_limit({Int64GetDatum(pq_getmsgint64(in)), no_limit});
        const int64 all_rows = read_row_count(in, rows_seen_);
        int64 listed_rows = 0;
        const int64 count = read_length(in);
        categories_.reserve(categories_.size() + count);
        for (int64 done = 0; done < count; ++done) {
            CHECK_FOR_INTERRUPTS();
            const Key key = setup_.key_type.receive(in);
            const int64 rows = read_row_count(in, listed_rows);
            if (rows == 0 || listed_rows > all_rows)
                fail_corrupt_state();
            if (Accumulator *accumulator = categories_.add(key, rows).accumulator)
                accumulator->absorb(in);
        }
        forget_unreachable();
    }

private:
    using Category = kernels::Categories<Rules>::Category;

    void take_limit(NullableDatum argument) {
        if (!n_.take(argument, aggregate_name, "n") || argument.isnull)
            return;
        const int64 n = DatumGetInt64(argument.value);
        if (setup_.listing == Listing::commonest && (n < 0 || n > most_padded_entries))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("argument n of %s must be between 0 and %d", aggregate_name,
                           static_cast<int>(most_padded_entries)));
        if (n >= 0)
            limit_ = n;
    }

    bool takes(RowArguments row) const {
        return !row[0].isnull && !row[setup_.at.key].isnull &&
               (setup_.at.condition == absent || setup_.measure == Measure::ratio ||
                is_true(row[setup_.at.condition]));
    }

    Key key_of(RowArguments row) const { return setup_.key_type.read(row[setup_.at.key].value); }

    Number value_of(RowArguments row) const {
        return setup_.value_type ? setup_.value_type->read(row[0].value)
                                 : Number::of_integer(is_true(row[setup_.at.condition]) ? 1 : 0);
    }

    // If no row leaves, a key that has n greater ones will never be listed.
    void forget_unreachable() {
        if (categories_.size() > limit_ && !setup_.moving && !rules_.ranks_by_score())
            categories_.truncate(limit_);
    }

    void print_entries(StringInfo out) {
        int64 wanted = limit_;
        categories_.in_order([&](const Category &category) {
            const int64 repeats = std::min(setup_.listing == Listing::greatest ? category.rows : 1, wanted);
            for (int64 done = 0; done < repeats; ++done) {
                CHECK_FOR_INTERRUPTS();
                print_entry(out, category);
            }
            wanted -= repeats;
            return wanted > 0;
        });
        for (; setup_.listing == Listing::commonest && wanted > 0; --wanted)
            appendStringInfoString(out, "NULL,");
    }

    void print_entry(StringInfo out, const Category &category) const {
        setup_.key_type.print(out, category.key);
        if (setup_.at.key != 0) {
            appendStringInfoCharMacro(out, ':');
            Number result = category.tally.result(category.rows);
            if (setup_.measure == Measure::avg && result.kind == Number::Kind::decimal)
                result.decimal =
                    DirectFunctionCall2(numeric_round, result.decimal, Int32GetDatum(printed_decimals));
            result.print(out);
        }
        appendStringInfoCharMacro(out, ',');
    }

    const Setup &setup_;
    Rules rules_;
    kernels::Categories<Rules> categories_;
    ConstantArgument n_;
    int64 limit_ = PG_INT64_MAX;
    int64 rows_seen_ = 0; // skipped ones included
};

} // namespace
} // namespace feature_ext::aggregates

using namespace feature_ext::aggregates;

#define DEFINE_LISTING(name, measure, listing)                                                               \
    DEFINE_AGGREGATE(name, site_of<CategoryList>(call, Measure::measure, Listing::listing))

#define DEFINE_CATEGORY_FAMILY(measure)                                                                      \
    DEFINE_LISTING(measure##_cate, measure, all)                                                             \
    DEFINE_LISTING(measure##_cate_jsonb, measure, all)                                                       \
    DEFINE_LISTING(measure##_cate_where, measure, all_where)                                                 \
    DEFINE_LISTING(top_n_key_##measure##_cate_where, measure, top_keys)                                      \
    DEFINE_LISTING(top_n_value_##measure##_cate_where, measure, top_values)

DEFINE_CATEGORY_FAMILY(count)
DEFINE_CATEGORY_FAMILY(sum)
DEFINE_CATEGORY_FAMILY(avg)
DEFINE_CATEGORY_FAMILY(min)
DEFINE_CATEGORY_FAMILY(max)
DEFINE_LISTING(top_n_key_ratio_cate, ratio, top_keys)
DEFINE_LISTING(top_n_value_ratio_cate, ratio, top_values)
DEFINE_LISTING(top, count, greatest)
DEFINE_LISTING(topn_frequency, count, commonest)

SQL_FUNCTION(feature_ext_aggregate_jsonb) {
    JsonbParseState *object = nullptr;
    pushJsonbValue(&object, WJB_BEGIN_OBJECT, nullptr);
    if (const State *state = state_argument(fcinfo))
        static_cast<const CategoryList *>(state)->push_json_members(&object);
    PG_RETURN_POINTER(JsonbValueToJsonb(pushJsonbValue(&object, WJB_END_OBJECT, nullptr)));
}
