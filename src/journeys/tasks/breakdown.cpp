#include "journeys/tasks/breakdown.h"

namespace feature_ext::journeys {

Breakdown::Breakdown(Model &model, Vector<Axis> axes, size_t metrics)
    : model_(model), axes_(std::move(axes)), metrics_(metrics), cells_{{root, no_value}}, totals_(metrics) {
    while (touched_depth_ < axes_.size() && axes_[touched_depth_].dimension->period)
        ++touched_depth_;
    if (touched_depth_ < axes_.size())
        touched_ = axes_[touched_depth_].dimension;
}

CellId Breakdown::add_cell(CellId parent, ValueId value, const Axis &axis) {
    const char *label = axis.dimension->no_value_label;
    const ValueId shown = value == no_value && label != nullptr ? model_.values.add(label) : value;
    if ((value == no_value && !axis.shows_no_value) ||
        (axis.search != nullptr && !holds_for_choice(*axis.search, shown)))
        return rejected;
    cells_.push_back({parent, value});
    totals_.resize(totals_.size() + metrics_);
    return static_cast<CellId>(cells_.size() - 1);
}

const ValueColumn &Breakdown::column_at(size_t depth, bool is_touch) const {
    const Dimension &dimension = *axes_[depth].dimension;
    return is_touch && depth == touched_depth_ ? dimension.set : *dimension.values;
}

void Breakdown::descend(CellId parent, size_t depth, const ValueChoice &choice) {
    if (depth == axes_.size())
        return;
    const Dimension &dimension = *axes_[depth].dimension;
    const auto enter = [&](ValueId value) {
        const CellId cell = child(parent, value != no_value ? value : dimension.substitute, depth);
        if (cell == rejected)
            return;
        if (std::exchange(cells_[cell].last_visit, visits_) != visits_)
            visited_.push_back(cell);
        descend(cell, depth + 1, choice);
    };
    const ValueColumn &column = column_at(depth, choice.is_touch);
    if (dimension.period)
        return enter(column.ids[choice.date_event]);
    const ValueId wanted = depth == touched_depth_ ? choice.touched : no_value;
    const auto enter_element = [&](int64 element) {
        if (wanted == no_value || column.ids[element] == wanted)
            enter(column.ids[element]);
    };
    if (!choice.has_values || !column.level->for_each_choice(enter_element))
        enter(no_value);
}

std::span<const CellId> Breakdown::cells_at(const ValueChoice &choice) {
    ++visits_;
    visited_.assign(axes_.empty() ? 1 : 0, root);
    descend(root, 0, choice);
    return visited_;
}

// With no arrays, an event is in one cell of each level.
void Breakdown::list_plain_contributions(const Marks &marks, bool is_touch,
                                         Vector<Contribution> &contributions) {
    contributions.resize(marks.size() * std::max<size_t>(axes_.size(), 1));
    Contribution *const all = contributions.data();
    Contribution *next = all;
    for (int32 event = 0, end = static_cast<int32>(marks.size()); event < end; ++event) {
        *next = {event, event, root};
        next += marks[event];
    }
    std::span<const Contribution> parents(all, next);
    for (size_t depth = 0; depth < axes_.size(); ++depth) {
        CHECK_FOR_INTERRUPTS();
        const ValueId *ids = column_at(depth, is_touch).ids.data();
        Contribution *const first = next = depth == 0 ? all : next;
        for (const Contribution parent : parents) {
            const CellId cell = child(parent.cell, ids[parent.event], depth);
            if (cell != rejected)
                *next++ = {parent.event, parent.event, cell};
        }
        parents = {first, next};
    }
    contributions.resize(next - all);
}

int64 Breakdown::list_contributions(NestingLevel &level, const Marks &marks, bool is_touch, int64 first,
                                    Vector<Contribution> &contributions) {
    const auto is_plain = [](const Axis &axis) { return axis.dimension->values->level->parent == nullptr; };
    if (level.parent == nullptr && std::ranges::all_of(axes_, is_plain)) {
        list_plain_contributions(marks, is_touch, contributions);
        return std::ssize(marks);
    }
    contributions.clear();
    int64 event = first;
    for (; event < std::ssize(marks) && contributions.size() < marks.size(); ++event) {
        CHECK_FOR_INTERRUPTS();
        if (marks[event] == 0)
            continue;
        model_.events.level.chosen = event;
        level.for_each_choice([&](int64 element) {
            for (const CellId cell : cells_at({.date_event = event, .is_touch = is_touch}))
                contributions.push_back({static_cast<int32>(event), static_cast<int32>(element), cell});
        });
    }
    return event;
}

} // namespace feature_ext::journeys
