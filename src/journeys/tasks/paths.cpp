// The task of paths: "dimension", "start_at", "end_at", "steps", "context" and "collapse_repeats". A cell's
// labels are a path, and its amount is how often that occurs.
#include "journeys/tasks/report.h"

namespace feature_ext::journeys {
namespace {

constexpr int most_steps = 100;

class Paths final : public ReportTask {
public:
    Paths(const Json &task, Model &model)
        : ReportTask(task, model), column_(*model.dimension(task.text("dimension"))->values),
          scope_(scope_named("context", task.text("context"))), steps_(task.integer("steps")),
          collapses_repeats_(task.flag_or("collapse_repeats", false)),
          looks_back_(!task["end_at"].is_null()) {
        if (column_.level->parent != nullptr)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("dimension \"%s\" has several values for an event, so it makes no path",
                           task.text("dimension")));
        if (scope_ == GroupScope::event)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("the context of paths is \"visits\" or \"visitors\""));
        model.need(scope_);
        if (steps_ < 1 || steps_ > most_steps)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("steps must be from 1 to %d, not %d", most_steps, steps_));
        if (looks_back_ && !task["start_at"].is_null())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("paths takes start_at or end_at, not both"));
        if (const char *anchor = task.text_or(looks_back_ ? "end_at" : "start_at", nullptr))
            anchor_ = model.values.add(anchor);
    }

private:
    // The paths form a tree, which grows away from the anchor.
    struct Step {
        uint32 parent;
        ValueId value;
        int64 occurrences = 0;
    };
    static constexpr uint32 root = 0;

    void add_batch() override {
        const Marks &selected = selection.selected();
        for (const Span group : selection.visible().of(scope_)) {
            values_.clear();
            for (int64 event = group.begin; event < group.end; ++event) {
                const ValueId value = selected[event] != 0 ? column_.ids[event] : no_value;
                if (value != no_value && (!collapses_repeats_ || values_.empty() || values_.back() != value))
                    values_.push_back(value);
            }
            if (looks_back_)
                std::ranges::reverse(values_);
            for (size_t first = 0; first < values_.size() && (anchor_ || first == 0); ++first) {
                if (!anchor_ || values_[first] == *anchor_)
                    add_path(
                        std::span(values_).subspan(first, std::min<size_t>(steps_, values_.size() - first)));
            }
        }
    }

    void add_path(std::span<const ValueId> path) {
        CHECK_FOR_INTERRUPTS();
        uint32 step = root;
        for (const ValueId value : path) {
            uint32 &child = children_.find_or_add(uint64{step} << 32 | value).value;
            if (child == root) {
                child = static_cast<uint32>(tree_.size());
                tree_.push_back({step, value});
            }
            step = child;
        }
        ++tree_[step].occurrences;
    }

    void write_cells() override {
        for (const Step &last : tree_) {
            if (last.occurrences == 0)
                continue;
            values_.clear();
            for (const Step *step = &last; step != &tree_[root]; step = &tree_[step->parent])
                values_.push_back(step->value);
            if (!looks_back_)
                std::ranges::reverse(values_);
            write_cell(static_cast<int>(values_.size()), values_,
                       std::array{Sum(Amount::whole(last.occurrences))});
        }
    }

    const ValueColumn &column_;
    GroupScope scope_;
    int steps_;
    bool collapses_repeats_;
    bool looks_back_;
    std::optional<ValueId> anchor_;

    Vector<ValueId> values_;
    Vector<Step> tree_{Step{root, no_value}};
    kernels::KeyMap<WordKeys, uint32> children_{word_keys};
};

} // namespace

Task *make_paths_task(const Json &task, Model &model) {
    return make<Paths>(task, model);
}

} // namespace feature_ext::journeys
