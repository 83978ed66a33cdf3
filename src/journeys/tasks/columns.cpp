// The tasks that give a value for each event, and make the columns of a data view.
//
//   column        the "dimension" or "metric" of that id, which must not lie in an array
//   event_number  NULL for an event that is not selected
//   elements      a jsonb array with an object for the event and for each element of its arrays. It has the
//                 "dimensions" and then the "metrics" as c1, c2 and so on, and "is_event".
#include "journeys/engine/selection.h"
#include "journeys/tasks/task.h"

#include <numeric>

extern "C" {
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::journeys {
namespace {

class DimensionColumn final : public Task {
public:
    DimensionColumn(const Dimension &dimension, Model &model) : model_(model), column_(*dimension.values) {
        if (column_.level->parent != nullptr)
            type_ = TEXTARRAYOID;
        else if (dimension.period || dimension.type == TIMESTAMPTZOID)
            type_ = TIMESTAMPOID; // its values are local times
        else
            type_ = dimension.type;
        getTypeInputInfo(type_, &input_function_, &input_parameter_);
    }

    Oid result_type() const override { return type_; }
    void compute() override {}

    NullableDatum result(int64 row) override {
        if (type_ == TEXTARRAYOID)
            return all_values(row);
        const ValueId id = column_.ids[row];
        if (type_ == TEXTOID || id == no_value)
            return model_.values.datum_of(id);
        return not_null(converted_.get(id, [&] {
            const MemoryScope scope(model_.memory);
            return OidInputFunctionCall(input_function_, const_cast<char *>(model_.values.string_of(id)),
                                        input_parameter_, -1);
        }));
    }

private:
    NullableDatum all_values(int64 row) const {
        Vector<Datum> texts;
        for (const ValueId id : column_.in_event(row))
            texts.push_back(model_.values.datum_of(id).value);
        if (texts.empty())
            return null_datum;
        return not_null(PointerGetDatum(
            construct_array(texts.data(), static_cast<int>(texts.size()), TEXTOID, -1, false, TYPALIGN_INT)));
    }

    Model &model_;
    const ValueColumn &column_;
    Oid type_;
    Oid input_function_ = InvalidOid;
    Oid input_parameter_ = InvalidOid;
    Memo<Datum> converted_;
};

class MetricColumn final : public Task {
public:
    explicit MetricColumn(const Metric &metric) : metric_(metric) {}

    Oid result_type() const override { return NUMERICOID; }
    void compute() override {}

    NullableDatum result(int64 row) override {
        const Amount amount = metric_.amounts[row];
        return amount.exists() ? not_null(NumericGetDatum(Sum(amount).to_numeric())) : null_datum;
    }

private:
    const Metric &metric_;
};

class EventNumbers final : public Task {
public:
    EventNumbers(const Json &task, Model &model) : model_(model), selection_(task, model) {}

    Oid result_type() const override { return INT8OID; }

    void compute() override {
        selection_.compute();
        numbers_.resize(model_.events.size());
        for (const Span person : model_.events.groups.people)
            std::iota(numbers_.begin() + person.begin, numbers_.begin() + person.end, 1);
    }

    NullableDatum result(int64 row) override {
        return {Int64GetDatum(numbers_[row]), selection_.selected()[row] == 0};
    }

private:
    Model &model_;
    EventSelection selection_;
    Vector<int32> numbers_;
};

class Elements final : public Task {
public:
    Elements(const Json &task, Model &model) : model_(model) {
        for (const char *id : task.texts("dimensions"))
            add_level(dimensions_.emplace_back(&model.dimension(id)->set)->level);
        for (const char *id : task.texts("metrics"))
            add_level(metrics_.emplace_back(model.added_metric("a column", id))->level);
        while (keys_.size() < dimensions_.size() + metrics_.size())
            keys_.push_back(psprintf("c%zu", keys_.size() + 1));
    }

    Oid result_type() const override { return JSONBOID; }
    void compute() override {}

    NullableDatum result(int64 row) override {
        Vector<Json> rows{Json::object({{"is_event", true}})};
        model_.events.level.chosen = row;
        for (NestingLevel *level : levels_)
            level->for_each_choice([&](int64 element) { rows.push_back(row_of(level, element)); });
        return not_null(Json::array(rows).datum());
    }

private:
    void add_level(NestingLevel *level) {
        if (level->parent == nullptr || std::ranges::count(levels_, level) > 0)
            return;
        add_level(level->parent);
        levels_.push_back(level);
    }

    // A dimension repeats downwards, but a metric stays at its own level.
    Json row_of(const NestingLevel *level, int64 element) const {
        Vector<Json::Member> members;
        const auto *key = keys_.data();
        for (const ValueColumn *dimension : dimensions_) {
            const int64 chosen = dimension->level->chosen;
            const ValueId id = chosen != NestingLevel::unchosen ? dimension->ids[chosen] : no_value;
            members.emplace_back(*key++, id != no_value ? model_.values.string_of(id) : nullptr);
        }
        for (const Metric *metric : metrics_) {
            const Amount amount = metric->level == level ? metric->amounts[element] : Amount();
            members.emplace_back(*key++, amount.exists() ? Json(Sum(amount).to_numeric()) : Json());
        }
        return Json::object(members);
    }

    Model &model_;
    Vector<const ValueColumn *> dimensions_;
    Vector<const Metric *> metrics_;
    Vector<const char *> keys_;
    Vector<NestingLevel *> levels_;
};

} // namespace

Task *make_column_task(const Json &task, Model &model) {
    const Dimension *dimension =
        task["dimension"].is_null() ? nullptr : model.dimension(task.text("dimension"));
    const Metric *metric =
        dimension == nullptr ? model.added_metric("a column", task.text("metric")) : nullptr;
    if ((dimension != nullptr ? dimension->set.level : metric->level)->parent != nullptr)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a component in an array has no single value for an event"));
    if (dimension != nullptr)
        return make<DimensionColumn>(*dimension, model);
    return make<MetricColumn>(*metric);
}

Task *make_event_number_task(const Json &task, Model &model) {
    return make<EventNumbers>(task, model);
}

Task *make_elements_task(const Json &task, Model &model) {
    return make<Elements>(task, model);
}

} // namespace feature_ext::journeys
