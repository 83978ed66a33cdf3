// The task of freeform_table: "dimensions", "metrics", "include_unspecified", and in "search" a test or null
// for each level. A cell has a label for each level down to its own, and an amount for each metric.
//
// Unless all metrics are sums, a second amount for each metric follows, which counts the amounts that went
// into the first. The values of a distinct count are in a cell of their own, after a label for every level.
// All that cell's amounts are 0, except for that metric's second.
#include "journeys/tasks/attribution.h"
#include "journeys/tasks/report.h"

namespace feature_ext::journeys {
namespace {

constexpr size_t most_dimensions = 32;

Vector<Breakdown::Axis> axes_of(const Json &task, Model &model) {
    const Vector<const char *> ids = task.texts("dimensions");
    const Vector<Json> searches = task.items("search");
    if (ids.size() > most_dimensions)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a table cannot have more than %zu dimensions", most_dimensions));
    if (searches.size() > ids.size())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("search has more entries than there are dimensions"));
    Vector<Breakdown::Axis> axes;
    for (const char *id : ids) {
        const Dimension *dimension = model.dimension(id);
        const Json search = axes.size() < searches.size() ? searches[axes.size()] : Json();
        const Predicate *test = search.is_null() ? nullptr : read_include(search, nullptr, model);
        if (test != nullptr && (test->reads(Rule::Subject::dimension) || test->reads(Rule::Subject::metric)))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("a search can test only the value of its own dimension"));
        axes.push_back({dimension, test, task.flag_or("include_unspecified", !dimension->hides_no_value)});
    }
    return axes;
}

class Freeform final : public ReportTask {
public:
    Freeform(const Json &task, Model &model)
        : ReportTask(task, model), breakdown_(model, axes_of(task, model), task.items("metrics").size()) {
        for (const char *id : task.texts("metrics")) {
            const Metric &metric = *metrics_.emplace_back(model.table_metric(id));
            if (metric.total == Metric::Total::calculated)
                ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("a task cannot compute the calculated metric \"%s\"", id));
            seen_.push_back(make<SeenValues>(word_keys));
            const size_t column = metrics_.size() - 1;
            if (!metric.attribution || breakdown_.touched_dimension() == nullptr)
                add_to_pass(column, false);
            else if (metric.attribution->kind == Attribution::Kind::same_touch)
                add_to_pass(column, true);
            else
                attributors_.push_back(
                    make<Attributor>(model, breakdown_, metric, *metric.attribution, column));
        }
    }

private:
    // A bit for each cell and value, in words of 64. Values are numbered densely, so the words tend to fill.
    using SeenValues = kernels::KeyMap<WordKeys, uint64>;

    static void add_seen(SeenValues &seen, CellId cell, ValueId value) {
        seen.find_or_add((uint64{cell} << 32 | value) / 64).value |= uint64{1} << value % 64;
    }

    // Metrics that count in the same cells.
    struct Pass {
        NestingLevel *level;
        bool is_touch;
        Vector<size_t> columns;
    };

    void add_to_pass(size_t column, bool is_touch) {
        NestingLevel *level = metrics_[column]->level;
        const auto found = std::ranges::find_if(
            passes_, [&](const Pass &pass) { return pass.level == level && pass.is_touch == is_touch; });
        (found != passes_.end() ? *found : passes_.emplace_back(Pass{level, is_touch, {}}))
            .columns.push_back(column);
    }

    void add_batch() override {
        for (const Pass &pass : passes_) {
            for (int64 next = 0; next < model.events.size();) {
                next = breakdown_.list_contributions(*pass.level, selection.selected(), pass.is_touch, next,
                                                     contributions_);
                add_contributions(pass);
            }
        }
        for (Attributor *attributor : attributors_)
            attributor->add_batch(selection.selected());
        events_before_ += model.events.size();
    }

    void add_contributions(const Pass &pass) {
        for (const size_t column : pass.columns) {
            CHECK_FOR_INTERRUPTS();
            if (const std::optional<GroupScope> counted = metrics_[column]->counts)
                count(column, *counted);
            else if (metrics_[column]->total == Metric::Total::sum)
                add_amounts(column);
            else
                combine_amounts(column);
        }
    }

    void add_amounts(size_t column) {
        const MemoryScope scope(model.memory);
        const Amount *amounts = metrics_[column]->amounts.data();
        for (const Breakdown::Contribution contribution : contributions_) {
            if (amounts[contribution.element].exists())
                breakdown_.total_to_change(contribution.cell, column).sum.add(amounts[contribution.element]);
        }
    }

    void combine_amounts(size_t column) {
        using enum Metric::Total;
        const MemoryScope scope(model.memory);
        const Metric &metric = *metrics_[column];
        for (const Breakdown::Contribution contribution : contributions_) {
            const Amount amount = metric.amounts[contribution.element];
            if (!amount.exists())
                continue;
            Breakdown::Total &total = breakdown_.total_to_change(contribution.cell, column);
            const bool is_first = total.amounts++ == 0;
            if (metric.total == distinct)
                add_seen(*seen_[column], contribution.cell,
                         metric.distinct_values->ids[contribution.element]);
            else if (metric.total == average)
                total.sum.add(amount);
            else if (is_first || total.sum.compare(amount) * (metric.total == minimum ? 1 : -1) > 0)
                total.sum = Sum(amount);
        }
    }

    void count(size_t column, GroupScope scope) {
        if (scope == GroupScope::event) {
            for (const Breakdown::Contribution contribution : contributions_)
                breakdown_.total_to_change(contribution.cell, column).sum.add(Amount::whole(1));
            return;
        }
        Vector<int32> group_ends(model.events.size());
        for (const Span group : model.events.groups.of(scope))
            std::fill(group_ends.begin() + group.begin, group_ends.begin() + group.end, group.end);
        for (const Breakdown::Contribution contribution : contributions_) {
            Breakdown::Total &total = breakdown_.total_to_change(contribution.cell, column);
            const int64 end = events_before_ + group_ends[contribution.event];
            total.sum.add(Amount::whole(std::exchange(total.counted_until, end) != end ? 1 : 0));
        }
    }

    Vector<ValueId> labels_of(CellId cell) const {
        Vector<ValueId> labels;
        for (; cell != Breakdown::root; cell = breakdown_.cells()[cell].parent)
            labels.insert(labels.begin(), breakdown_.cells()[cell].value);
        return labels;
    }

    void write_cells() override {
        const size_t width = metrics_.size();
        const bool are_sums = std::ranges::all_of(
            metrics_, [](const Metric *metric) { return metric->total == Metric::Total::sum; });
        Vector<Sum> amounts(are_sums ? width : 2 * width);
        for (CellId cell = 0; cell < breakdown_.cells().size(); ++cell) {
            if (!breakdown_.cells()[cell].has_metric)
                continue;
            for (size_t column = 0; column < width; ++column) {
                amounts[column] = breakdown_.total(cell, column).sum;
                if (!are_sums)
                    amounts[width + column] = Sum(Amount::whole(breakdown_.total(cell, column).amounts));
            }
            const Vector<ValueId> labels = labels_of(cell);
            write_cell(static_cast<int>(labels.size()), labels, amounts);
        }
        for (size_t column = 0; column < width; ++column)
            write_distinct_values(column);
    }

    void write_distinct_values(size_t column) {
        Vector<uint64> keys;
        seen_[column]->for_each([&](const auto &slot) {
            for (uint64 bits = slot.value; bits != 0; bits &= bits - 1)
                keys.push_back(slot.key * 64 + std::countr_zero(bits));
        });
        if (keys.empty())
            return;
        std::ranges::sort(keys);
        Vector<Sum> amounts(2 * metrics_.size());
        amounts[metrics_.size() + column] = Sum(Amount::whole(1));
        for (auto key = keys.begin(); key != keys.end();) {
            const CellId cell = *key >> 32;
            Vector<ValueId> labels = labels_of(cell);
            const int depth = static_cast<int>(labels.size());
            labels.resize(breakdown_.axes().size());
            for (; key != keys.end() && *key >> 32 == cell; ++key)
                labels.push_back(static_cast<ValueId>(*key));
            write_cell(depth, labels, amounts);
        }
    }

    Breakdown breakdown_;
    Vector<const Metric *> metrics_;
    Vector<SeenValues *> seen_; // by metric
    Vector<Pass> passes_;
    Vector<Attributor *> attributors_;
    Vector<Breakdown::Contribution> contributions_;
    int64 events_before_ = 0;
};

} // namespace

Task *make_freeform_task(const Json &task, Model &model) {
    return make<Freeform>(task, model);
}

} // namespace feature_ext::journeys
