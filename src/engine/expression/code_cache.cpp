// Evaluates an expression of one dictionary-coded column once for each code. A code is evaluated when a
// selected row first has it, because other entries of the dictionary might raise errors.
#include "engine/expression/node.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::engine {
namespace {

class CodeCache final : public ExpressionNode {
public:
    CodeCache(ExpressionNode *expression, const ValueType &type, int column, ExpressionContext &context)
        : expression_(adopt(expression)), type_(type), column_(column), context_(context) {
        is_large_ = expression->is_large();
        copies_values_ = expression->copies_values();
    }

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        const Code *codes = usable_codes(input);
        if (codes == nullptr)
            return expression_->evaluate(input, rows);

        const ColumnArrays result = result_.reserve(rows);
        const Datum *values = values_.data();
        const uint8 *states = states_.data();
        uint8 seen = 0;
        for (const uint16 row : rows) {
            const Code code = codes[row];
            const uint8 state = states[code];
            result.set(row, {values[code], state == is_null});
            seen |= state;
        }
        if ((seen & is_unknown) == 0)
            return result.column();
        fill_entries(input, codes, rows);
        return evaluate(input, rows);
    }

    Selection select(const ExpressionInput &input, Selection rows, uint16 *passed) override {
        const Code *codes = usable_codes(input);
        if (codes == nullptr)
            return expression_->select(input, rows, passed);

        SelectionBuffer buffer;
        uint8 seen = 0;
        const Selection found =
            select_where(rows, buffer.data(), [&seen, codes, states = states_.data()](uint16 row) {
                const uint8 state = states[codes[row]];
                seen |= state;
                return state == is_nonzero;
            });
        if ((seen & is_unknown) == 0)
            return {passed, std::ranges::copy(found, passed).out};
        fill_entries(input, codes, rows);
        return select(input, rows, passed);
    }

private:
    static constexpr uint8 is_zero = 0;
    static constexpr uint8 is_nonzero = 1;
    static constexpr uint8 is_null = 2;
    static constexpr uint8 is_unknown = 4;

    // Returns the column's codes, after making sure that the cache has an entry for each. Returns null if the
    // cache cannot be used.
    const Code *usable_codes(const ExpressionInput &input) {
        const Column &column = input.columns[column_];
        if (column.codes == nullptr)
            return nullptr;
        const Dictionary &dictionary = *column.dictionary;
        if (dictionary.id() != dictionary_id_)
            start_over(dictionary);
        if (is_usable_ && dictionary.size() > states_.size())
            grow(dictionary.size());
        return is_usable_ ? column.codes + input.first_row : nullptr;
    }

    void start_over(const Dictionary &dictionary) {
        dictionary_id_ = dictionary.id();
        // Values that are merely equal, as 1.0 and 1.00 are, may give different results.
        is_usable_ = dictionary.looks_up() && dictionary.equality().compares_images();
        context_.release_cache(std::exchange(bytes_, 0));
        Vector<Datum>(values_.get_allocator()).swap(values_);
        Vector<uint8>(states_.get_allocator()).swap(states_);
        if (copies_ != nullptr)
            MemoryContextReset(copies_);
    }

    bool reserve(size_t bytes) {
        is_usable_ = context_.reserve_cache(bytes);
        bytes_ += is_usable_ ? bytes : 0;
        return is_usable_;
    }

    void grow(size_t codes) {
        if (!reserve((codes - states_.size()) * (sizeof(Datum) + sizeof(uint8))))
            return;
        values_.resize(codes);
        states_.resize(codes, is_unknown);
    }

    // Evaluates one row for each code that has no result yet. Disables the cache if the results do not fit.
    void fill_entries(const ExpressionInput &input, const Code *codes, Selection rows) {
        SelectionBuffer buffer;
        const Selection firsts = select_where(rows, buffer.data(), [&](uint16 row) {
            uint8 &state = states_[codes[row]];
            return state == is_unknown && std::exchange(state, is_null) == is_unknown;
        });
        const Column results = expression_->evaluate(input, firsts);
        for (const uint16 row : firsts) {
            if (results.nulls[row])
                continue;
            const Datum value = results.values[row];
            if (!type_.by_value && !reserve(2 * type_.size_of(value) + sizeof(Datum)))
                return;
            values_[codes[row]] = type_.by_value ? value : copy(value);
            states_[codes[row]] = DatumGetBool(value) ? is_nonzero : is_zero;
        }
    }

    Datum copy(Datum value) {
        if (copies_ == nullptr)
            copies_ = new_small_context(memory_, "feature_ext results by code");
        const MemoryScope scope(copies_);
        return datumCopy(value, false, type_.length);
    }

    ExpressionNode *expression_;
    ValueType type_;
    int column_;
    ExpressionContext &context_;
    MemoryContext memory_ = CurrentMemoryContext;
    ResultArrays result_;

    uint64 dictionary_id_ = 0;
    bool is_usable_ = false;
    size_t bytes_ = 0;
    Vector<Datum> values_;
    Vector<uint8> states_;
    MemoryContext copies_ = nullptr;
};

} // namespace

ExpressionNode *make_code_cache(ExpressionNode *expression, const ValueType &type, int column,
                                ExpressionContext &context) {
    context.note_cached_column(column);
    return make<CodeCache>(expression, type, column, context);
}

} // namespace feature_ext::engine
