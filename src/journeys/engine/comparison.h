// A verb with its operands. It knows nothing of "not-", whose meaning depends on what is tested.
#pragma once

#include "journeys/calendar.h"
#include "journeys/engine/values.h"
#include "journeys/verbs.h"

namespace feature_ext::journeys {

class Comparison {
public:
    // With `dates`, the values to be tested are those of a date dimension.
    Comparison(const Json &rule, const Verb &verb, Values &values, Calendar *dates);

    // Never for no value.
    bool passes(ValueId id) {
        return verdicts_.get(id, [&] { return id != no_value && judge(id); });
    }
    // The verb must compare numbers.
    bool passes(const Sum &number) const;

private:
    using Text = std::string_view;

    void add_number(const Json &operand);
    void add_text(const Json &operand);
    bool judge(ValueId id) const;
    bool judge_text(Text text) const;
    bool is_in_order(int comparison) const;

    Verb verb_;
    Values &values_;
    Calendar *dates_;
    // Each is sorted, unless the texts are the pieces between the stars of a glob.
    Vector<Amount> numbers_;
    Vector<Text> texts_;
    Memo<bool> verdicts_;
};

} // namespace feature_ext::journeys
