// The cells of a freeform table: a tree with a level for each dimension, and a total for each metric in each
// cell. A cell above the deepest level has totals of its own, by which its level is ranked.
#pragma once

#include "journeys/engine/predicate.h"
#include "kernels/frame_search.h"

namespace feature_ext::journeys {

using CellId = uint32;

class Breakdown {
public:
    struct Axis {
        const Dimension *dimension;
        const Predicate *search; // or null
        bool shows_no_value;
    };

    struct Cell {
        CellId parent;
        ValueId value;
        bool has_metric = false;
        uint64 last_visit = 0;
    };

    struct Total {
        Sum sum;
        int64 counted_until = 0; // for what must count only once, such as a person
        int64 amounts = 0;       // counted only for an average, a minimum or a maximum
    };

    // Which values of the dimensions an amount counts under, in addition to the elements that are chosen.
    struct ValueChoice {
        int64 date_event;
        bool has_values = true; // if false, only the date dimensions have values
        // For the first dimension that is not a date: whether persisted values are ignored, and the only
        // value that counts, if there is one.
        bool is_touch = false;
        ValueId touched = no_value;
    };

    // Says that an element's amount counts in a cell.
    struct Contribution {
        int32 event;
        int32 element;
        CellId cell;
    };

    static constexpr CellId root = 0;

    Breakdown(Model &model, Vector<Axis> axes, size_t metrics);

    std::span<const Axis> axes() const { return axes_; }
    // The first dimension that is not a date, or null. Attribution credits its values.
    const Dimension *touched_dimension() const { return touched_; }
    std::span<const Cell> cells() const { return cells_; }
    const Total &total(CellId cell, size_t metric) const { return totals_[cell * metrics_ + metric]; }
    Total &total_to_change(CellId cell, size_t metric) {
        cells_[cell].has_metric = true;
        return totals_[cell * metrics_ + metric];
    }

    // The cells that one amount counts in, each once. They last until the next call.
    std::span<const CellId> cells_at(const ValueChoice &choice);
    // Lists the cells of each element of a level in the marked events, with each cell's contributions in
    // event order. They can far outnumber the events, so this lists only some from event `first` on, and
    // returns the event to continue from.
    int64 list_contributions(NestingLevel &level, const Marks &marks, bool is_touch, int64 first,
                             Vector<Contribution> &contributions);

private:
    static constexpr CellId rejected = PG_UINT32_MAX;

    CellId child(CellId parent, ValueId value, size_t depth) {
        auto &slot = children_.find_or_add(uint64{parent} << 32 | value);
        return slot.value != root ? slot.value : slot.value = add_cell(parent, value, axes_[depth]);
    }
    CellId add_cell(CellId parent, ValueId value, const Axis &axis);
    void descend(CellId parent, size_t depth, const ValueChoice &choice);
    const ValueColumn &column_at(size_t depth, bool is_touch) const;
    void list_plain_contributions(const Marks &marks, bool is_touch, Vector<Contribution> &contributions);

    Model &model_;
    Vector<Axis> axes_;
    size_t metrics_;
    const Dimension *touched_ = nullptr;
    size_t touched_depth_ = 0;
    Vector<Cell> cells_;
    Vector<Total> totals_;
    kernels::KeyMap<WordKeys, CellId> children_{word_keys};
    Vector<CellId> visited_;
    uint64 visits_ = 0;
};

} // namespace feature_ext::journeys
