// Tests values by a rule's verb and operands. It ignores "not-", whose meaning depends on what is tested, so
// the caller negates.
#pragma once

#include "journeys/engine/values.h"
#include "journeys/local_time.h"
#include "journeys/verbs.h"

namespace feature_ext::journeys {

// Whether filter_where wrote the rule, which must then mean what its condition does in SQL.
bool is_from_sql(const Json &rule);

class Comparison {
public:
    // `type` is that of the values to be tested, or jsonb if each may be text, a number or a boolean.
    Comparison(const Json &rule, const Verb &verb, Oid type, ValueDictionary &values, LocalClock &clock);

    // Whether a value passes, which no_value never does. The answer is cached.
    bool passes(ValueId id) {
        return verdicts_.get(id, [&] { return id != no_value && evaluate(id); });
    }
    // Whether a total passes. The verb must compare numbers.
    bool passes(const Sum &number) const;

private:
    using Text = std::string_view;

    void check_constant(const Json &rule) const;
    Amount number_in(ValueId id) const;
    void add_number(const Json &operand, const Json &rule);
    void add_text(const Json &operand);
    bool evaluate(ValueId id) const;
    bool evaluate_text(Text text) const;
    bool is_in_order(int comparison) const;

    Verb verb_;
    Oid type_;
    ValueDictionary &values_;
    LocalClock &clock_;
    // The operands. They are sorted, unless the texts are the pieces between the stars of a glob.
    Vector<Amount> numbers_;
    Vector<Text> texts_;
    Memo<bool> verdicts_;
};

} // namespace feature_ext::journeys
